//! A function's float arithmetic as sums of products, with a running count of its instructions.
//!
//! A value is live while something uses it, and only live values cost anything. So giving one value a new sum prices
//! all that follows from it: the products that die, and the new ones that other values have already paid for.

use super::fingerprint::Fingerprint;
use egg::Id;
use radsat_ir::{Index, IndexVec, Permits, index_type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The cost of an addition, a multiplication or a multiply-add.
pub const INSTRUCTION: i64 = 4;
/// A copy from a scalar register, which several instructions may share.
const COPY: i64 = INSTRUCTION / 2;
/// A product by 2, 4 or a half, which is often an output modifier.
const SCALING: i64 = INSTRUCTION / 2;
/// How often a loop is taken to run. It is low, since what is moved out of a loop holds a register throughout.
const TRIPS: i64 = 4;
/// Deeper loops weigh no more than this many.
const MAX_LOOPS: u8 = 8;

index_type! {
    /// A value of a [`Circuit`].
    pub Value
}

/// One term of a sum: a value or a product of two, with a sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Addend {
    pub first: Value,
    pub second: Option<Value>,
    pub is_negated: bool,
}

impl Addend {
    pub fn plain(value: Value) -> Addend {
        Addend {
            first: value,
            second: None,
            is_negated: false,
        }
    }

    pub fn negated_if(self, is_negated: bool) -> Addend {
        Addend {
            is_negated: self.is_negated != is_negated,
            ..self
        }
    }

    /// The product of two plain addends.
    pub fn times(self, other: Addend) -> Addend {
        Addend {
            second: Some(other.first),
            ..self.negated_if(other.is_negated)
        }
    }

    pub fn factors(self) -> impl Iterator<Item = Value> {
        std::iter::once(self.first).chain(self.second)
    }

    /// With its factors in order, so that equal addends compare equal.
    pub fn sorted(self) -> Addend {
        Addend {
            first: self.second.map_or(self.first, |it| it.min(self.first)),
            second: self.second.map(|it| it.max(self.first)),
            ..self
        }
    }
}

pub type Sum = SmallVec<[Addend; 4]>;

pub fn operands(sum: &[Addend]) -> impl Iterator<Item = Value> {
    sum.iter().flat_map(|addend| addend.factors())
}

#[derive(Clone, Debug)]
pub struct Definition {
    /// Empty for a value that cannot be taken apart.
    pub sum: Sum,
    /// What the graph has for it. `None` for a value that a proposal brought in.
    pub written: Option<Written>,
    pub permits: Permits,
    /// That of its sum, or a variable's if it is to be taken whole.
    pub fingerprint: Fingerprint,
    pub constant: Option<f32>,
    /// On Southern Islands it is in a scalar register or a literal, of which an instruction can read one.
    pub is_scalar: bool,
    /// How many loops are around the place where it is computed.
    pub loops: u8,
    pub uses: u32,

    /// Its sum or its uses have changed since proposals were last made.
    pub is_fresh: bool,
}

#[derive(Clone, Debug)]
pub struct Written {
    pub class: Id,
    pub sum: Sum,
    /// How many of its additions have two products as operands, and so leave a multiplication of its own.
    pub unfused: usize,
}

pub struct Circuit {
    pub values: IndexVec<Value, Definition>,
    /// The values whose sums have each fingerprint, whatever its sign. Each is negated if need be, to have just that one.
    equals: FxHashMap<Fingerprint, SmallVec<[Addend; 1]>>,
    /// That of the live values.
    pub cost: i64,
    /// Instructions have a limit on scalar operands.
    pub has_scalars: bool,
    /// Its operations keep denormals.
    pub is_gradual: bool,
}

impl std::ops::Index<Value> for Circuit {
    type Output = Definition;

    fn index(&self, value: Value) -> &Definition {
        &self.values[value]
    }
}

impl Definition {
    pub fn variable(fingerprint: Fingerprint) -> Definition {
        Definition {
            sum: Sum::new(),
            written: None,
            permits: Permits::empty(),
            fingerprint,
            constant: None,
            is_scalar: false,
            loops: 0,
            uses: 0,

            is_fresh: true,
        }
    }
}

impl Circuit {
    pub fn new(has_scalars: bool, is_gradual: bool) -> Circuit {
        let mut circuit = Circuit {
            values: IndexVec::default(),
            equals: FxHashMap::default(),
            cost: 0,
            has_scalars,
            is_gradual,
        };
        circuit.values.push(Definition {
            constant: Some(1.0),
            ..Definition::variable(Fingerprint::ONE)
        });
        circuit
    }

    /// The constant 1.
    pub fn one() -> Value {
        Value::new(0)
    }

    pub fn fingerprint(&self, sum: &[Addend]) -> Fingerprint {
        let of = |addend: &Addend| {
            let first = self[addend.first].fingerprint;
            let product = (addend.second).map_or(first, |it| first * self[it].fingerprint);
            product.negated_if(addend.is_negated)
        };
        sum.iter().map(of).fold(Fingerprint::ZERO, |a, b| a + b)
    }

    /// Lets a value be found by the fingerprint of a sum that it equals.
    pub fn register(&mut self, value: Value, fingerprint: Fingerprint) {
        let key = fingerprint.magnitude();
        let entry = Addend::plain(value).negated_if(key != fingerprint);
        self.equals.entry(key).or_default().push(entry);
    }

    /// The values, each with a sign, that equal a sum with this fingerprint.
    pub fn equal_to(&self, fingerprint: Fingerprint) -> impl Iterator<Item = Addend> {
        let key = fingerprint.magnitude();
        let found = self.equals.get(&key).into_iter().flatten();
        found.map(move |it| it.negated_if(key != fingerprint))
    }

    /// The value of a sum of constants.
    pub fn fold(&self, sum: &[Addend]) -> Option<f32> {
        let of = |addend: &Addend| {
            let factors = addend.factors().map(|factor| self[factor].constant);
            let product: f32 = factors.product::<Option<f32>>()?;
            Some(if addend.is_negated { -product } else { product })
        };
        sum.iter().map(of).sum()
    }

    /// A constant is a literal unless Southern Islands has an inline operand for it.
    pub fn is_literal(&self, constant: f32) -> bool {
        self.has_scalars && ![0.0, 0.5, 1.0, 2.0, 4.0].contains(&constant.abs())
    }

    /// Counts one more use, which may bring a value to life.
    pub fn acquire(&mut self, value: Value) {
        self.values[value].uses += 1;
        if self[value].uses == 1 {
            self.cost += self.price(value);
            for operand in operands(&self[value].sum.clone()) {
                self.acquire(operand);
            }
        }
    }

    fn release(&mut self, value: Value) {
        self.values[value].uses -= 1;
        if self[value].uses == 0 {
            self.cost -= self.price(value);
            for operand in operands(&self[value].sum.clone()) {
                self.release(operand);
            }
        }
    }

    /// Gives a value an equal sum, and returns the one that it had.
    pub fn redefine(&mut self, value: Value, sum: Sum) -> Sum {
        if self[value].uses == 0 {
            return std::mem::replace(&mut self.values[value].sum, sum);
        }
        operands(&sum).for_each(|operand| self.acquire(operand));
        self.cost -= self.price(value);
        let old = std::mem::replace(&mut self.values[value].sum, sum);
        self.cost += self.price(value);
        operands(&old).for_each(|operand| self.release(operand));
        old
    }

    /// It has two factors, and neither folds to 1 or to the other's multiple.
    pub fn is_product(&self, addend: Addend) -> bool {
        let is_unit = |factor: Value| self[factor].constant.map(f32::abs) == Some(1.0);
        addend.second.is_some() && !addend.factors().any(is_unit) && self.fold(&[addend]).is_none()
    }

    pub fn scalars(&self, addend: Addend) -> usize {
        let is_square = addend.second == Some(addend.first);
        let scalars = addend.factors().filter(|&factor| self[factor].is_scalar);
        scalars.count().min(if is_square { 1 } else { 2 })
    }

    /// A chain of multiply-adds, which starts with a multiplication if every addend is a product.
    fn price(&self, value: Value) -> i64 {
        let own = &self[value];
        if own.sum.is_empty() || own.constant.is_some() {
            return 0;
        }
        let addends = || own.sum.iter().copied();
        let is_scale = |it: Value| matches!(self[it].constant.map(f32::abs), Some(0.5 | 2.0 | 4.0));
        let start = match own.sum[..] {
            _ if !addends().all(|it| self.is_product(it)) => 0,
            [only] if only.factors().any(is_scale) => SCALING,
            _ => INSTRUCTION,
        };
        let copies = addends().filter(|&it| self.scalars(it) == 2).count();
        // A scalar addend joins for nothing only through a product that has no scalar.
        let is_crowded =
            start == 0 && own.sum.len() > 1 && addends().all(|it| self.scalars(it) > 0);
        let once = start
            + INSTRUCTION * (own.sum.len() as i64 - 1)
            + COPY * copies as i64
            + INSTRUCTION * i64::from(is_crowded);
        once * TRIPS.pow(own.loops.min(MAX_LOOPS).into())
    }
}
