//! Which reads of the first lane can be left out.

use crate::llvm::lower::emit::Emitter;
use radsat_ir::effect::Action;
use radsat_ir::{Op, Term};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Lanes {
    /// Whether a term is plainly the same in every lane.
    uniform: FxHashMap<Term, bool>,
    /// The operand of each read of the first lane that was made with the lanes that are active at the end.
    sources: FxHashMap<Term, Term>,
}

impl Lanes {
    fn is_uniform(&mut self, e: &Emitter, root: Term) -> bool {
        let (builder, mut work) = (e.builder(), vec![root]);
        while let Some(&term) = work.last() {
            let node = &builder.terms()[term];
            if let Some(&unknown) = node.args.iter().find(|arg| !self.uniform.contains_key(arg)) {
                work.push(unknown);
                continue;
            }
            let is_uniform = match node.op {
                Op::Input(input) => input.is_uniform(),
                Op::Var(_) => false,
                _ => node.args.iter().all(|arg| self.uniform[arg]),
            };
            self.uniform.entry(term).or_insert(is_uniform);
            work.pop();
        }
        self.uniform[&root]
    }

    /// Notes a load from memory that nothing writes.
    pub fn note_load(&mut self, e: &Emitter, args: &[Term], results: &[Term]) {
        if args.iter().all(|&arg| self.is_uniform(e, arg)) {
            self.uniform
                .extend(results.iter().map(|&result| (result, true)));
        }
    }

    /// After a kill, another lane may be the first.
    pub fn note_kill(&mut self) {
        self.sources.clear();
    }

    pub fn first(&mut self, e: &Emitter, word: Term) -> Term {
        if self.is_uniform(e, word) {
            return word;
        }
        let read = self
            .sources
            .iter()
            .filter(|entry| *entry.1 == word)
            .map(|entry| *entry.0)
            .min();
        if let Some(result) = read.filter(|_| e.builder().is_at_top()) {
            return result;
        }
        let result = e.builder().effect(Action::FirstLane, &[word], 1)[0];
        if e.builder().is_at_top() {
            self.uniform.insert(result, true);
            self.sources.insert(result, word);
        }
        result
    }

    /// What to return in a scalar register for a word, since returning reads the first lane anyway.
    pub fn source(&self, word: Term) -> Term {
        self.sources.get(&word).copied().unwrap_or(word)
    }
}
