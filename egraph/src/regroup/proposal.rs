//! The other sums that each value might have.

use super::circuit::{Addend, Circuit, Sum, Value, operands};
use super::factor::{Common, Factoring, Products, Proposal};
use itertools::Itertools;
use radsat_ir::Permits;
use radsat_ir::polynomial::{REGROUPING, is_within};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

/// A sum is multiplied out in at most so many ways, and compared with so many others for each of its addends.
const MAX_WAYS: usize = 6;
const MAX_NEIGHBOURS: usize = 8;
/// A longer sum is left as it is, since the work on one is quadratic.
const MAX_ADDENDS: usize = 128;

type Values = SmallVec<[Value; 4]>;

/// The proposals for the live values near which something has changed.
pub fn proposals(circuit: &mut Circuit) -> Vec<Proposal> {
    let is_candidate = |&value: &Value| {
        let own = &circuit[value];
        own.uses > 0 && own.constant.is_none() && (1..=MAX_ADDENDS).contains(&own.sum.len())
    };
    let mut live: Vec<Value> = circuit.values.ids().filter(is_candidate).collect();
    let users = users_of_addends(circuit, &live);
    live.retain(|&value| {
        circuit[value].is_fresh || operands(&circuit[value].sum).any(|it| circuit[it].is_fresh)
    });
    circuit.values.iter_mut().for_each(|it| it.is_fresh = false);
    let mut all = Vec::new();
    for value in live {
        let mut own = Vec::from_iter(duplicate(circuit, value));
        own.extend(factorings(circuit, value));
        own.extend(shared_parts(circuit, value, &users));
        let first = all.len();
        for proposal in own {
            let is_same = |old: &Proposal| old.sum == proposal.sum && old.new == proposal.new;
            if !all[first..].iter().any(is_same) {
                all.push(proposal);
            }
        }
    }
    all
}

/// The value is another in a different grouping. It gives way to one that is rounded as written, or else to the first.
fn duplicate(circuit: &mut Circuit, value: Value) -> Option<Proposal> {
    let is_better = |other: &Addend| {
        let own = &circuit[other.first];
        let is_alias = matches!(own.sum[..], [Addend { second: None, .. }]);
        let comes_first = own.sum.is_empty() || other.first < value && !is_alias;
        own.uses > 0 && comes_first && is_within(own.permits, circuit[value].permits)
    };
    let other = circuit
        .equal_to(circuit[value].fingerprint)
        .find(is_better)?;
    Factoring::new(circuit, value).finish(smallvec![other])
}

fn factorings(circuit: &mut Circuit, value: Value) -> Vec<Proposal> {
    let (permits, is_sum) = (circuit[value].permits, circuit[value].sum.len() > 1);
    let all = operands(&circuit[value].sum).sorted_unstable().dedup();
    let free: Values = all.filter(|&it| circuit.may_open(REGROUPING, it)).collect();
    let products = || free.iter().filter(|&&it| circuit[it].sum.len() == 1);
    let has_products = products().any(|&it| circuit.may_open(permits, it));
    let fewest = products().fold(permits, |all, &it| all & circuit[it].permits);
    let plain = [
        (
            is_sum || has_products,
            permits,
            Products::Unshared,
            Common::Any,
        ),
        (has_products, permits, Products::All, Common::Any),
        (
            has_products && is_sum,
            permits,
            Products::Unshared,
            Common::None,
        ),
        (fewest != permits, fewest, Products::Unshared, Common::None),
        (fewest != permits, fewest, Products::All, Common::None),
    ];
    let plain = plain.into_iter().filter(|way| way.0);
    let plain =
        plain.map(|(_, permits, products, common)| (permits, products, common, Values::new()));
    let distributing = families(circuit, value, &free).into_iter();
    let distributing = distributing.map(|sums| (permits, Products::Unshared, Common::Any, sums));
    let propose = |(permits, products, common, sums): (_, _, _, Values)| {
        let mut factoring = Factoring::new(circuit, value).within(permits);
        let monomials = factoring.monomials(products, &sums)?;
        let sum = factoring.factored(monomials, common);
        factoring.finish(sum)
    };
    plain.chain(distributing).filter_map(propose).collect()
}

/// The sets of a sum's operands that are worth multiplying out together: those that are linked by operands of their
/// own, as the elements of a row of `P * V` are by the row of `P`.
fn families(circuit: &Circuit, value: Value, inner: &[Value]) -> Vec<Values> {
    let mut families: Vec<(Values, Vec<Value>)> = Vec::new();
    let is_factor = |&it: &Value| {
        let mut products = circuit[value].sum.iter().filter(|own| own.second.is_some());
        products.any(|product| product.factors().contains(&it))
    };
    let may_distribute = circuit[value].permits.contains(Permits::NINF);
    let is_square = |&it: &Value| {
        let mut addends = circuit[value].sum.iter();
        addends.any(|own| own.first == it && own.second == Some(it))
    };
    // A square that is multiplied out loses its precision near zero.
    let may_open = |it: &Value| {
        circuit.may_open(circuit[value].permits, *it)
            && !is_square(it)
            && (may_distribute || !is_factor(it))
    };
    for member in inner.iter().copied().filter(may_open) {
        let links = operands(&circuit[member].sum).filter(|&it| it != Circuit::one());
        let mut own: (Values, Vec<Value>) = (smallvec![member], links.collect());
        let direct = own.1.len();
        families.retain(|other| {
            let is_linked = own.1[..direct].iter().any(|it| other.1.contains(it));
            if is_linked {
                own.0.extend_from_slice(&other.0);
                own.1.extend_from_slice(&other.1);
            }
            !is_linked
        });
        families.push(own);
    }
    let has_sum = |members: &Values| members.iter().any(|&it| circuit[it].sum.len() > 1);
    let families = families.into_iter().map(|it| it.0).filter(has_sum);
    let largest = families.sorted_by_key(|members| std::cmp::Reverse(members.len()));
    let mut ways = largest.take(MAX_WAYS).collect_vec();
    // And all at once, for what only meets after that, as the constants of nested mixes do.
    if ways.len() > 1 {
        ways.push(ways.iter().flatten().copied().collect());
    }
    ways
}

fn unsigned(addend: Addend) -> Addend {
    addend.sorted().negated_if(addend.is_negated)
}

/// The sums that have each addend, whatever its sign. A constant is in too many to lead anywhere.
fn users_of_addends(circuit: &Circuit, values: &[Value]) -> FxHashMap<Addend, Values> {
    let mut users = FxHashMap::<Addend, Values>::default();
    for &value in values.iter().filter(|&&it| circuit[it].sum.len() > 1) {
        for &addend in &circuit[value].sum {
            if circuit.fold(&[addend]).is_none() {
                users.entry(unsigned(addend)).or_default().push(value);
            }
        }
    }
    users
}

/// For each other sum that has several of this one's addends, the proposal to add those up apart.
fn shared_parts(
    circuit: &mut Circuit,
    value: Value,
    users: &FxHashMap<Addend, Values>,
) -> Vec<Proposal> {
    let sum = circuit[value].sum.clone();
    if sum.len() < 3 {
        return Vec::new();
    }
    let lists = sum.iter().filter_map(|&it| users.get(&unsigned(it)));
    let neighbours = lists.flat_map(|list| {
        let first = list.partition_point(|&it| it < value);
        let near = list[first.saturating_sub(MAX_NEIGHBOURS / 2)..].iter();
        near.copied().filter(|&it| it != value).take(MAX_NEIGHBOURS)
    });
    let others = neighbours.sorted_unstable().dedup().collect_vec();
    let splits = itertools::iproduct!(others, [false, true]).map(|(other, is_negated)| {
        let theirs = circuit[other].sum.iter();
        let mut theirs = theirs
            .map(|it| it.sorted().negated_if(is_negated))
            .collect_vec();
        sum.iter().copied().partition::<Sum, _>(|own| {
            let position = theirs.iter().position(|&it| it == own.sorted());
            position.map(|n| theirs.swap_remove(n)).is_some()
        })
    });
    let splits = splits.filter(|(shared, rest)| shared.len() > 1 && !rest.is_empty());
    let largest = splits.sorted_by_key(|(_, rest)| rest.len()).dedup();
    let propose = |(shared, mut rest): (Sum, Sum)| {
        let mut factoring = Factoring::new(circuit, value);
        rest.insert(0, factoring.value_of(shared));
        factoring.finish(rest)
    };
    largest.take(MAX_WAYS).filter_map(propose).collect()
}
