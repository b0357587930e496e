//! Branches and loops: jumps where the lanes agree, and changes of EXEC where they may not.

use super::{EXEC, Lowerer, MASK};
use crate::layout::End;
use crate::si::graph::Arg;
use crate::si::lines::{Label, Span, What};

/// A branch or a loop whose end is still to come.
pub struct Open {
    /// The lanes that entered it, if they may part.
    saved: Option<Span>,
    /// Where the next part starts; for a loop, where it is left.
    next: Label,
    start: Label,
    /// What M0 holds on the other path to the end.
    m0: Option<Arg>,
}

impl Lowerer<'_, '_> {
    fn jump(&mut self, name: &'static str, label: Label, test: Option<Span>) {
        self.push(What::Jump(name, label), &[], test.as_slice());
    }

    pub(super) fn end_block(&mut self, test: Option<Span>) {
        match self.layout.blocks[self.block].end {
            End::Branch(_) => self.branch(test.expect("a branch has a test")),
            End::Enter(id) => {
                let Open { saved, start, .. } = *self.enter();
                saved.inspect(|&saved| self.inst("s_mov_b64", &[saved], &[EXEC]));
                self.note(What::Label(start));
                self.note(What::Mark(id));
                self.m0 = None;
            }
            End::Finish => {}
            end => {
                let open = self.open.pop().expect("a construct is open");
                match end {
                    End::Else => self.otherwise(open),
                    End::Break(_) => self.leave(open, test.expect("a loop has a test")),
                    _ => self.close(open, end == End::Repeat),
                }
            }
        }
    }

    fn enter(&mut self) -> &Open {
        let saved = self.flow[self.block]
            .diverges
            .then(|| self.out.fresh(MASK, 2));
        let open = Open {
            saved,
            next: self.out.label(),
            start: self.out.label(),
            m0: self.m0,
        };
        self.open.push(open);
        &self.open[self.open.len() - 1]
    }

    fn branch(&mut self, test: Span) {
        match *self.enter() {
            Open {
                saved: Some(saved),
                next,
                ..
            } => {
                self.inst("s_and_saveexec_b64", &[saved], &[test]);
                self.note(What::Skip(next));
            }
            Open { next, .. } => self.jump("s_cbranch_scc0", next, Some(test)),
        }
    }

    fn otherwise(&mut self, open: Open) {
        let end = self.out.label();
        let before = if open.saved.is_none() || open.m0 == self.m0 {
            open.m0
        } else {
            None
        };
        if let Some(saved) = open.saved {
            self.note(What::Label(open.next));
            self.note(What::Else(end));
            self.inst("s_andn2_b64", &[EXEC], &[saved, EXEC]);
            self.note(What::Skip(end));
        } else {
            self.note(What::Else(end));
            self.jump("s_branch", end, None);
            self.note(What::Label(open.next));
        }
        let m0 = std::mem::replace(&mut self.m0, before);
        self.open.push(Open {
            next: end,
            m0: if open.saved.is_some() { before } else { m0 },
            ..open
        });
    }

    fn leave(&mut self, open: Open, test: Span) {
        if open.saved.is_some() {
            self.inst("s_andn2_b64", &[EXEC], &[EXEC, test]);
            self.jump("s_cbranch_execz", open.next, None);
        } else {
            self.jump("s_cbranch_scc1", open.next, Some(test));
        }
        self.open.push(Open { m0: None, ..open });
    }

    fn close(&mut self, open: Open, repeats: bool) {
        if repeats {
            self.jump("s_branch", open.start, None);
        }
        self.note(What::Label(open.next));
        open.saved
            .inspect(|&saved| self.inst("s_mov_b64", &[EXEC], &[saved]));
        self.m0 = self.m0.filter(|&arg| open.m0 == Some(arg));
    }
}
