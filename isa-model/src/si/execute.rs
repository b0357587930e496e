//! What an ALU instruction computes, in any domain, from the values of its operands.

use super::code::{Code, Field, Home, Inst, Slot};
use super::table::{Flags, Kind, OUTPUT_SCALES, Row};
use radsat_ir::launch::Mode;
use radsat_ir::pattern::Pattern;
use radsat_ir::{Domain, Prim};
use smallvec::SmallVec;

pub type Values<V> = SmallVec<[V; 8]>;

/// A domain in which a row's operations follow the float mode.
struct InMode<'a, D> {
    domain: &'a mut D,
    row: &'a Row,
    mode: Mode,
}

impl<D: Domain> Domain for InMode<'_, D> {
    type Value = D::Value;

    fn constant(&mut self, bits: u32) -> D::Value {
        self.domain.constant(bits)
    }

    fn apply(&mut self, prim: Prim, args: &[D::Value]) -> D::Value {
        self.domain.apply(self.row.in_mode(prim, self.mode), args)
    }
}

/// Output modifiers do nothing in the other modes.
pub fn scales_outputs(mode: Mode) -> bool {
    !mode.ieee && !mode.keeps_denormals
}

/// A result under an output modifier and a clamp. Adding zero is how the modifier loses the sign of a zero.
pub fn modified(mut term: Pattern, omod: u8, clamp: bool, mode: Mode) -> Pattern {
    if omod > 0 && scales_outputs(mode) {
        let scaled = Pattern::Apply(
            Prim::FMul,
            vec![
                term,
                Pattern::Const(OUTPUT_SCALES[usize::from(omod) - 1].to_bits()),
            ],
        );
        term = Pattern::Apply(Prim::FAdd, vec![scaled, Pattern::Const(0)]);
    }
    if clamp {
        Pattern::Apply(
            if mode.keeps_denormals {
                Prim::GSat
            } else {
                Prim::Sat
            },
            vec![term],
        )
    } else {
        term
    }
}

impl Inst {
    /// The words of an operand that is a constant.
    pub fn constant(&self, slot: &Slot) -> Option<[u32; 2]> {
        let (code, literal) = (self.code(slot), u64::from(self[Field::Literal]));
        let value = match (slot.home, slot.kind) {
            (_, Kind::Lane | Kind::Attribute) => return None,
            (Home::Value(field), Kind::Signed) => self[field] as i16 as u64,
            (Home::Value(field), _) => self[field].into(),
            (_, Kind::Double) if code == Code::LITERAL => literal << 32,
            _ if code == Code::LITERAL => literal,
            _ => code.constant(slot.words == 2)?,
        };
        Some([value as u32, (value >> 32) as u32])
    }

    /// The words of the results, from those of the operands as their registers hold them. `None` if the row has no
    /// meaning, or a modifier that it does not take.
    pub fn compute<D: Domain>(
        &self,
        mode: Mode,
        domain: &mut D,
        mut words: Values<D::Value>,
    ) -> Option<Values<D::Value>> {
        let (row, mut next) = (self.row, 0);
        let is_modified = self.has(Field::Omod) || self.has(Field::Clamp);
        if row.meanings.is_empty() || is_modified && !row.flags.contains(Flags::OUTPUT_MODIFIERS) {
            return None;
        }
        if self.has(Field::Abs) || self.has(Field::Neg) {
            for slot in self.operands() {
                next += slot.kind.terms();
                let (abs, neg) = self.modifiers(&slot);
                for prim in [(abs, Prim::FAbs), (neg, Prim::FNeg)]
                    .into_iter()
                    .filter(|entry| entry.0)
                    .map(|entry| entry.1)
                {
                    words[next - 1] = slot
                        .kind
                        .takes_modifiers()
                        .then(|| domain.apply(prim, &[words[next - 1]]))?;
                }
            }
        }
        let mut results: Values<_> = row
            .meanings
            .iter()
            .map(|term| term.evaluate(&mut InMode { domain, row, mode }, &words))
            .collect();
        if is_modified {
            let whole = modified(
                Pattern::Any(Default::default()),
                self[Field::Omod] as u8,
                self.has(Field::Clamp),
                mode,
            );
            results[0] = whole.evaluate(domain, &results[..1]);
        }
        if row.tests_result() {
            let (any, zero) = (
                if results.len() == 2 {
                    domain.apply(Prim::Or, &results)
                } else {
                    results[0]
                },
                domain.constant(0),
            );
            results.push(domain.apply(Prim::Ne, &[any, zero]));
        }
        Some(results)
    }
}

impl Row {
    /// Its SCC says whether its result is not zero.
    pub fn tests_result(&self) -> bool {
        self.results.last() == Some(&Kind::Scc)
            && self.meanings.len() < self.results.iter().map(|kind| kind.terms()).sum()
    }
}
