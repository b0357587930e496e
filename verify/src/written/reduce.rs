//! Reduces a rule with effects to rules on terms, which the e-graph can apply.
//!
//! Effects keep their places in the program, so a rule can only put one effect in place of one of its kind. All that it
//! then changes are terms: a kill's test, an export's channels, an address, a stored word, or an atomic's
//! [update](radsat_ir::atomic). Each that differs between the sides becomes a rule. None is trusted for having come from
//! a proved rule; each is proved like any other.

use super::{Machine, Meaning};
use itertools::Itertools;
use radsat_ir::atomic::{Memory, Update};
use radsat_ir::effect::Atomic;
use radsat_ir::pattern::{Hole, Pattern};
use radsat_ir::rule::{Expr, Form, Rule};
use radsat_ir::{Index, Prim};
use radsat_isa::r600::table::Selector;

/// A side that is one effect.
struct Act {
    meaning: Meaning,
    is_dropped: bool,
    memories: Vec<Memory>,
    /// An address has its offset added.
    operands: Vec<Pattern>,
}

impl Machine {
    /// The rules on terms that have the effect of a rule's. There are none if it says just what the tables do.
    pub fn reduce(self, rule: &Rule<Expr>) -> Result<Vec<Rule>, &'static str> {
        const SEVERAL: &str = "a compilation applies a rule with effects only if each side is one effect on plain values";
        let mut holes: Vec<Pattern> = rule.holes.iter().enumerate().map(leaf).collect();
        for local in &rule.locals {
            holes.push(self.pattern(local).map_err(|_| SEVERAL)?.filled(&holes));
        }
        let [Some(left), Some(right)] = [&rule.lhs, &rule.rhs].map(|side| self.act(side, &holes))
        else {
            return Err(SEVERAL);
        };
        let pairs = left
            .beside(&right)
            .ok_or("a compilation puts an effect only in place of one of its own kind")?;
        let conditions = rule
            .conditions
            .iter()
            .map(|condition| self.pattern(condition).map_err(|_| SEVERAL));
        let bare = Rule {
            conditions: conditions.try_collect()?,
            locals: Vec::new(),
            wins: false,
            ..blank(rule)
        };
        pairs
            .into_iter()
            .filter(|[lhs, rhs]| lhs != rhs)
            .map(|[lhs, rhs]| {
                part(Rule {
                    lhs,
                    rhs,
                    ..bare.clone()
                })
            })
            .collect()
    }

    fn act(self, side: &Expr, holes: &[Pattern]) -> Option<Act> {
        let Form::Call(name, args) = &side.form else {
            return None;
        };
        let operation = self.operation(name, args.len()).ok()?;
        let is_dropped = operation.result == super::Type::Nothing;
        match (&operation.meaning, &args[..]) {
            (Meaning::Sequence, [only]) => {
                return self.act(only, holes).map(|act| Act {
                    is_dropped: is_dropped || act.is_dropped,
                    ..act
                });
            }
            (Meaning::Sequence | Meaning::Pure(_), _) => return None,
            _ => {}
        }
        let mut operands: Vec<Pattern> = args
            .iter()
            .map(|arg| Some(self.pattern(arg).ok()?.filled(holes)))
            .collect::<Option<_>>()?;
        operation.put_in_order(&mut operands);
        if let Some(offset) = operands.pop_if(|_| operation.has_offset) {
            let offset = Pattern::Apply(Prim::And, vec![offset, Pattern::Const(0xffff)]);
            operands[0] = Pattern::Apply(Prim::Add, vec![operands[0].clone(), offset]);
        }
        Some(Act {
            meaning: operation.meaning,
            is_dropped,
            memories: operation.memories,
            operands,
        })
    }
}

/// A hole of a rule, which keeps its sigil.
fn leaf((number, name): (usize, &String)) -> Pattern {
    if name.starts_with('#') {
        Pattern::AnyConst(Hole::new(number))
    } else {
        Pattern::hole(number)
    }
}

fn blank(rule: &Rule<Expr>) -> Rule {
    rule.try_map(|_| Ok::<_, ()>(Pattern::Const(0)))
        .expect("it cannot fail")
}

/// The rule with only the holes that its left side has.
fn part(rule: Rule) -> Result<Rule, &'static str> {
    let (kept, lost): (Vec<Hole>, Vec<Hole>) = (0..rule.holes.len())
        .map(Hole::new)
        .partition(|&hole| rule.lhs.mentions(hole));
    if rule.lhs.root().is_none()
        || rule
            .terms()
            .cartesian_product(&lost)
            .any(|(term, &hole)| term.mentions(hole))
    {
        return Err(
            "a compilation rewrites each operand of an effect apart, and only one that is an operation",
        );
    }
    let renumber = |hole| Hole::new(kept.partition_point(|&own| own < hole));
    let holes = kept
        .iter()
        .map(|hole| rule.holes[hole.index()].clone())
        .collect();
    Ok(Rule {
        holes,
        ..rule.try_map(|term| Ok::<_, &str>(term.renamed(&|prim| prim, &renumber)))?
    })
}

impl Act {
    /// Each of its terms with the one that stands for it in another effect.
    fn beside(&self, other: &Act) -> Option<Vec<[Pattern; 2]>> {
        let zipped = |left: Vec<Pattern>, right: Vec<Pattern>| {
            left.into_iter()
                .zip(right)
                .map(<[Pattern; 2]>::from)
                .collect()
        };
        match (&self.meaning, &other.meaning) {
            (Meaning::Kill(_), Meaning::Kill(_))
            | (Meaning::Export(_), Meaning::Export(_))
            | (Meaning::Load, Meaning::Load)
            | (Meaning::Store, Meaning::Store) => Some(zipped(self.values(), other.values())),
            (Meaning::Atomic { .. }, _) => {
                let mut pairs = vec![[self, other].map(|act| act.operands[0].clone())];
                for &memory in self
                    .memories
                    .iter()
                    .filter(|memory| other.memories.contains(memory))
                {
                    let term = |act: &Act| {
                        let update = act.update(memory)?;
                        Some(
                            if self.is_dropped {
                                update.dropped()
                            } else {
                                update.term()
                            }
                            .filled(&act.operands[1..]),
                        )
                    };
                    pairs.push([term(self)?, term(other)?]);
                }
                Some(pairs)
            }
            _ => None,
        }
    }

    /// What a kill tests, an export writes, or an access is given.
    fn values(&self) -> Vec<Pattern> {
        match &self.meaning {
            Meaning::Kill(test) => vec![Pattern::Apply(
                Prim::Ne,
                vec![test.filled(&self.operands), Pattern::Const(0)],
            )],
            Meaning::Export(selects) => {
                let channel = |&select: &u8| {
                    self.operands
                        .get(usize::from(select))
                        .cloned()
                        .or(Selector::constant(select).map(Pattern::Const))
                };
                selects.iter().filter_map(channel).collect()
            }
            _ => self.operands.clone(),
        }
    }

    fn update(&self, memory: Memory) -> Option<Update> {
        let (atomic, words) = match self.meaning {
            Meaning::Atomic { atomic, words, .. } => (atomic, words),
            Meaning::Store => (Atomic::Exchange, 1),
            _ => return None,
        };
        Some(Update {
            memory,
            atomic,
            words,
            returns: !self.is_dropped,
        })
    }
}
