//! Multiplies a value's sum out into monomials, and factors those into a new sum.

use super::circuit::{Addend, Circuit, Definition, Sum, Value, operands};
use itertools::Itertools;
use radsat_ir::Permits;
use radsat_ir::polynomial::is_within;
use smallvec::{SmallVec, smallvec};
use std::cmp::Reverse;

/// Products are not taken apart beyond so many factors, nor sums beyond so many monomials. Factoring is quadratic in both.
const MAX_DEGREE: usize = 10;
const MAX_MONOMIALS: usize = 200;
/// A constant that is gathered from others stays this far from overflow and underflow: 2^-40 to 2^40.
const ORDINARY: std::ops::Range<f32> = 1.0 / (1u64 << 40) as f32..(1u64 << 40) as f32;

#[derive(Clone)]
pub struct Monomial {
    is_negated: bool,
    factors: SmallVec<[Value; 4]>,
}

/// Another sum for a value.
pub struct Proposal {
    pub value: Value,
    pub sum: Sum,
    /// Those that all the operations which it took apart have.
    pub permits: Permits,
    /// The values that it needs and that were not live, with their sums. Operands come first.
    pub new: Vec<(Value, Sum)>,
    /// The values that it took apart.
    pub opened: SmallVec<[Value; 8]>,
}

/// Which products are taken apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Products {
    Unshared,
    All,
}

/// Which common factors are taken out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Common {
    Any,
    /// Only where that leaves a product with fewer factors than it would have had. `a * b + a * c` is two instructions
    /// either way.
    OfLongProducts,
    None,
}

/// Builds one proposal.
pub struct Factoring<'c> {
    circuit: &'c mut Circuit,
    value: Value,
    permits: Permits,
    new: Vec<(Value, Sum)>,
    opened: SmallVec<[Value; 8]>,
    /// The factors that were distributed over a sum. Taking them out again would give back what was there.
    distributed: SmallVec<[Value; 8]>,
    /// A constant has come out too large or too small.
    is_unsafe: bool,
}

impl Circuit {
    /// Whether a value may be taken apart under some permissions.
    pub fn may_open(&self, permits: Permits, value: Value) -> bool {
        let own = &self[value];
        !own.sum.is_empty() && own.constant.is_none() && own.permits.contains(permits)
    }
}

impl<'c> Factoring<'c> {
    pub fn new(circuit: &'c mut Circuit, value: Value) -> Self {
        Factoring {
            permits: circuit[value].permits,
            circuit,
            value,
            new: Vec::new(),
            opened: SmallVec::new(),
            distributed: SmallVec::new(),
            is_unsafe: false,
        }
    }

    /// With fewer permissions less may be done, but more operands may be taken apart.
    pub fn within(self, permits: Permits) -> Self {
        Factoring { permits, ..self }
    }

    /// `None` if it would change nothing.
    pub fn finish(self, sum: Sum) -> Option<Proposal> {
        let sorted = |sum: &Sum| sum.iter().map(|it| it.sorted()).sorted_unstable();
        let is_same = sorted(&sum).eq(sorted(&self.circuit[self.value].sum));
        (!is_same && !self.is_unsafe).then_some(Proposal {
            value: self.value,
            sum,
            permits: self.permits,
            new: self.new,
            opened: self.opened,
        })
    }

    /// The value's monomials, in which each addend is multiplied out over one of `sums`, if it has one.
    pub fn monomials(&mut self, products: Products, sums: &[Value]) -> Option<Vec<Monomial>> {
        let mut all = Vec::new();
        let one = Monomial {
            is_negated: false,
            factors: SmallVec::new(),
        };
        for addend in self.circuit[self.value].sum.clone() {
            let chosen = addend.factors().filter(|factor| sums.contains(factor));
            let Some(sum) = chosen.min_by_key(|&it| self.circuit[it].uses) else {
                self.expand(one.clone(), addend, products, &mut all);
                continue;
            };
            let other = addend.second.map_or(Circuit::one(), |second| {
                if sum == second { addend.first } else { second }
            });
            let mut outer = one.clone();
            let other = Addend::plain(other).negated_if(addend.is_negated);
            self.multiply(&mut outer, other, products);
            self.distributed.extend_from_slice(&outer.factors);
            self.opened.push(sum);
            for inner in self.circuit[sum].sum.clone() {
                self.expand(outer.clone(), inner, products, &mut all);
            }
        }
        (all.len() <= MAX_MONOMIALS).then_some(all)
    }

    /// Adds the product of a monomial and an addend to a list. A sum that stands alone and has no other use joins it.
    fn expand(
        &mut self,
        mut it: Monomial,
        by: Addend,
        products: Products,
        all: &mut Vec<Monomial>,
    ) {
        self.multiply(&mut it, by, products);
        match it.factors[..] {
            [only] if self.circuit[only].uses == 1 && self.circuit.may_open(self.permits, only) => {
                self.opened.push(only);
                it.factors.clear();
                for inner in self.circuit[only].sum.clone() {
                    self.expand(it.clone(), inner, products, all);
                }
            }
            _ => all.push(it),
        }
    }

    fn multiply(&mut self, monomial: &mut Monomial, by: Addend, products: Products) {
        monomial.is_negated ^= by.is_negated;
        let mut work: SmallVec<[Value; 8]> = by.factors().collect();
        while let Some(factor) = work.pop() {
            let own = &self.circuit[factor];
            let has_room = monomial.factors.len() + work.len() + 2 <= MAX_DEGREE;
            let is_wanted = has_room && (own.uses == 1 || products == Products::All);
            match own.sum[..] {
                _ if factor == Circuit::one() => {}
                [inner] if is_wanted && self.circuit.may_open(self.permits, factor) => {
                    self.opened.push(factor);
                    monomial.is_negated ^= inner.is_negated;
                    work.extend(inner.factors());
                }
                _ => monomial.factors.push(factor),
            }
        }
    }

    /// A sum that equals the monomials', with their constants gathered.
    pub fn factored(&mut self, monomials: Vec<Monomial>, common: Common) -> Sum {
        let may_factor = self.permits.contains(Permits::NINF);
        let mut alike: Vec<(SmallVec<[Value; 4]>, Sum)> = Vec::new();
        for Monomial {
            is_negated,
            factors,
        } in monomials
        {
            let (constants, mut variables): (SmallVec<[Value; 4]>, SmallVec<[Value; 4]>) =
                (factors.into_iter()).partition(|&it| self.circuit[it].constant.is_some());
            variables.sort_unstable();
            let constants = constants.into_iter().sorted_unstable().map(Addend::plain);
            let product = constants.reduce(|a, b| self.value_of(smallvec![a.times(b)]));
            let coefficient = product.unwrap_or(Addend::plain(Circuit::one()));
            let may_join = may_factor || variables.is_empty();
            match alike.iter_mut().find(|it| may_join && it.0 == variables) {
                Some((_, sum)) => sum.push(coefficient.negated_if(is_negated)),
                None => alike.push((variables, smallvec![coefficient.negated_if(is_negated)])),
            }
        }
        let gathered = alike.into_iter().map(|(mut factors, coefficients)| {
            let coefficient = self.value_of(coefficients);
            factors.extend(Some(coefficient.first).filter(|&it| it != Circuit::one()));
            Monomial {
                is_negated: coefficient.is_negated,
                factors,
            }
        });
        let gathered = gathered.collect();
        self.sum_of(gathered, if may_factor { common } else { Common::None })
    }

    /// Takes out the commonest factor while there is one. Each group stays where its first monomial was.
    fn sum_of(&mut self, monomials: Vec<Monomial>, common: Common) -> Sum {
        let mut rest: Vec<(usize, Monomial)> = monomials.into_iter().enumerate().collect();
        let mut addends = Vec::new();
        while let Some(factor) = self.commonest(&rest, common) {
            let has = |it: &Monomial| it.factors.len() > 1 && it.factors.contains(&factor);
            let (group, others): (Vec<_>, _) = rest.into_iter().partition(|it| has(&it.1));
            rest = others;
            let place = group[0].0;
            let divided = group.into_iter().map(|(_, mut monomial)| {
                let position = monomial.factors.iter().position(|&it| it == factor);
                monomial
                    .factors
                    .remove(position.expect("it has the factor"));
                monomial
            });
            let inner = self.sum_of(divided.collect(), Common::OfLongProducts);
            addends.push((place, Addend::plain(factor).times(self.value_of(inner))));
        }
        addends.extend(rest.iter().map(|(place, it)| (*place, self.product(it))));
        addends.sort_unstable_by_key(|it| it.0);
        addends.into_iter().map(|it| it.1).collect()
    }

    fn commonest(&self, monomials: &[(usize, Monomial)], common: Common) -> Option<Value> {
        if common == Common::None || monomials.len() < 2 {
            return None;
        }
        let products = monomials.iter().map(|it| &it.1.factors);
        let mut found: Vec<(Value, bool)> = Vec::new();
        for factors in products.filter(|factors| factors.len() > 1) {
            let distinct = (0..factors.len()).filter(|&n| !factors[..n].contains(&factors[n]));
            found.extend(distinct.map(|n| (factors[n], factors.len() > 2)));
        }
        found.sort_unstable();
        let runs = found.chunk_by(|a, b| a.0 == b.0);
        let pays = |run: &&[(Value, bool)]| {
            run.len() > 1 && (common == Common::Any || run[run.len() - 1].1)
        };
        // Of equals, the one that is left out should be the least shared, so that what remains may be shared.
        let rank = |run: &&[(Value, bool)]| {
            let own = &self.circuit[run[0].0];
            let is_new = !self.distributed.contains(&run[0].0);
            (
                is_new,
                run.len(),
                own.loops,
                own.constant.is_none(),
                Reverse(own.uses),
            )
        };
        runs.filter(pays).max_by_key(rank).map(|run| run[0].0)
    }

    /// Multiplies first the two factors whose product exists, or else is likeliest to be shared or to leave a loop.
    fn product(&mut self, monomial: &Monomial) -> Addend {
        let rank = |own: &Definition| (own.loops, own.constant.is_none(), Reverse(own.uses));
        let ranked = |&factor: &Value| (rank(&self.circuit[factor]), Addend::plain(factor));
        let mut factors: SmallVec<[_; 4]> = monomial.factors.iter().map(ranked).collect();
        while factors.len() > 2 {
            factors.sort_unstable();
            let exists =
                |&(a, b): &(usize, usize)| self.is_shared(factors[a].1.times(factors[b].1));
            let mut pairs = (0..factors.len()).tuple_combinations();
            let (a, b) = pairs.find(exists).unwrap_or((0, 1));
            let (later, earlier) = (factors.remove(b), factors.remove(a));
            factors.push((later.0, self.value_of(smallvec![earlier.1.times(later.1)])));
        }
        let product = factors.iter().map(|it| it.1).reduce(Addend::times);
        (product.unwrap_or(Addend::plain(Circuit::one()))).negated_if(monomial.is_negated)
    }

    /// A value for the product will be there whatever becomes of this sum's old form.
    fn is_shared(&self, product: Addend) -> bool {
        let stays = |it: Value| {
            let own_uses = self.opened.iter().filter(|&&opened| opened == it).count();
            self.circuit[it].uses as usize > own_uses || self.new.iter().any(|new| new.0 == it)
        };
        let mut equals = self.circuit.equal_to(self.circuit.fingerprint(&[product]));
        equals.any(|it| stays(it.first) && self.may_use(it.first))
    }

    /// It brings in no permission that this sum lacks.
    fn may_use(&self, value: Value) -> bool {
        is_within(self.circuit[value].permits, self.permits) || self.opened.contains(&value)
    }

    /// A plain addend that equals a sum: a live value if there is one.
    pub fn value_of(&mut self, sum: Sum) -> Addend {
        if let [only @ Addend { second: None, .. }] = sum[..] {
            return only;
        }
        let (circuit, fingerprint) = (&*self.circuit, self.circuit.fingerprint(&sum));
        let equals = || circuit.equal_to(fingerprint);
        if let Some(live) = equals().find(|it| circuit[it.first].uses > 0 && self.may_use(it.first))
        {
            return live;
        }
        let known = equals().find(|it| circuit[it.first].permits == self.permits);
        let addend = known.unwrap_or_else(|| self.add(&sum));
        let constant = self.circuit[addend.first].constant;
        self.is_unsafe |= constant.is_some_and(|it| it != 0.0 && !ORDINARY.contains(&it.abs()));
        if self.new.iter().all(|new| new.0 != addend.first) {
            let signed = sum.iter().map(|it| it.negated_if(addend.is_negated));
            self.new.push((addend.first, signed.collect()));
        }
        addend
    }

    fn add(&mut self, sum: &Sum) -> Addend {
        let circuit = &mut *self.circuit;
        let (fingerprint, constant) = (circuit.fingerprint(sum), circuit.fold(sum));
        let deepest = operands(sum).map(|it| circuit[it].loops).max();
        // A product of constants is zero only by underflow, unless one of them is.
        self.is_unsafe |= sum.len() == 1 && constant == Some(0.0);
        let value = circuit.values.add(Definition {
            sum: sum.clone(),
            permits: self.permits,
            constant,
            is_scalar: constant.is_some_and(|it| circuit.is_literal(it)),
            loops: deepest.unwrap_or(0).min(circuit[self.value].loops),
            ..Definition::variable(fingerprint)
        });
        circuit.register(value, fingerprint);
        Addend::plain(value)
    }
}
