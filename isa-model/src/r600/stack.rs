//! The control-flow stack, over any kind of mask. The simulator's masks have a bit for each lane, and the lifter's are
//! conditions on the one lane that it follows.

use super::code::Control;
use super::execute::Fault;

/// Sets of lanes.
pub trait Masks {
    type Mask: Copy;

    fn empty(&mut self) -> Self::Mask;
    fn union(&mut self, a: Self::Mask, b: Self::Mask) -> Self::Mask;
    fn difference(&mut self, a: Self::Mask, b: Self::Mask) -> Self::Mask;
}

#[derive(Clone)]
enum Frame<M> {
    Pushed(M),
    Loop { entered: M, left: M, continued: M },
}

#[derive(Clone)]
pub struct Stack<M> {
    pub active: M,
    frames: Vec<Frame<M>>,
}

/// When a control-flow instruction goes to its target.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Jump {
    Never,
    /// If no lane is active, and it then pops its count of masks.
    IfIdle,
    /// If no lane is active. Otherwise comes [`Stack::enter_loop`].
    PastLoop,
    /// If some lane is active. Otherwise comes [`Stack::leave_loop`].
    Repeat,
}

impl<M: Copy> Stack<M> {
    pub fn new(active: M) -> Self {
        Stack {
            active,
            frames: Vec::new(),
        }
    }

    /// Every mask that it holds.
    pub fn masks(&self) -> Vec<M> {
        let saved = self.frames.iter().flat_map(|frame| match *frame {
            Frame::Pushed(saved) => vec![saved],
            Frame::Loop {
                entered,
                left,
                continued,
            } => vec![entered, left, continued],
        });
        saved.chain([self.active]).collect()
    }

    pub fn push(&mut self) {
        self.frames.push(Frame::Pushed(self.active));
    }

    pub fn pop(&mut self, masks: &mut impl Masks<Mask = M>, count: u8) -> Result<(), Fault> {
        for _ in 0..count {
            let Some(Frame::Pushed(saved)) = self.frames.pop() else {
                return Err("there is no pushed mask to pop".into());
            };
            self.active = self.awake(masks, saved);
        }
        Ok(())
    }

    /// Some lanes, without those that have left or continued the innermost loop.
    pub fn awake(&self, masks: &mut impl Masks<Mask = M>, lanes: M) -> M {
        let innermost = self.frames.iter().rev().find_map(|frame| match *frame {
            Frame::Loop {
                left, continued, ..
            } => Some(masks.union(left, continued)),
            Frame::Pushed(_) => None,
        });
        innermost.map_or(lanes, |parked| masks.difference(lanes, parked))
    }

    /// Starts a loop for some of the active lanes; the others wait at its end.
    pub fn enter_loop(&mut self, masks: &mut impl Masks<Mask = M>, entering: M) {
        self.frames.push(Frame::Loop {
            entered: self.active,
            left: masks.difference(self.active, entering),
            continued: masks.empty(),
        });
        self.active = entering;
    }

    pub fn leave_loop(&mut self) {
        if let Some(Frame::Loop { entered, .. }) = self.frames.pop() {
            self.active = entered;
        }
    }

    /// Does what an instruction does before it decides whether to jump.
    pub fn step(
        &mut self,
        masks: &mut impl Masks<Mask = M>,
        op: Control,
        pops: u8,
    ) -> Result<Jump, Fault> {
        match op {
            Control::Nop | Control::CallFetchShader | Control::WaitAck | Control::End => {}
            Control::Push => self.push(),
            Control::Pop => self.pop(masks, pops)?,
            Control::Jump => return Ok(Jump::IfIdle),
            Control::Else => {
                let Some(&Frame::Pushed(saved)) = self.frames.last() else {
                    return Err("ELSE has no pushed mask".into());
                };
                let others = masks.difference(saved, self.active);
                self.active = self.awake(masks, others);
                return Ok(Jump::IfIdle);
            }
            Control::LoopStart => return Ok(Jump::PastLoop),
            Control::LoopBreak | Control::LoopContinue => {
                let innermost = self
                    .frames
                    .iter_mut()
                    .rfind(|frame| matches!(frame, Frame::Loop { .. }));
                let Some(Frame::Loop {
                    left, continued, ..
                }) = innermost
                else {
                    return Err("there is no loop to leave".into());
                };
                let parked = if op == Control::LoopBreak {
                    left
                } else {
                    continued
                };
                *parked = masks.union(*parked, self.active);
                self.active = masks.empty();
            }
            Control::LoopEnd => {
                let Some(Frame::Loop { continued, .. }) = self.frames.last_mut() else {
                    return Err("there is no loop to end".into());
                };
                self.active = masks.union(self.active, *continued);
                *continued = masks.empty();
                return Ok(Jump::Repeat);
            }
        }
        Ok(Jump::Never)
    }
}
