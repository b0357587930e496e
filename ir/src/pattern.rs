//! Terms with holes: the sides of a rule, the meaning of an instruction, a transfer function.

use crate::syntax::{Sexp, SyntaxError};
use crate::{Domain, Prim, index_type};
use smallvec::SmallVec;
use std::fmt;

index_type! {
    /// A pattern's variable, numbered by first appearance.
    pub Hole
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// `?x` matches anything.
    Any(Hole),
    /// `#c` matches a constant.
    AnyConst(Hole),
    Const(u32),
    Apply(Prim, Vec<Pattern>),
}

/// The names of the holes of some patterns, with their sigils.
#[derive(Clone, Debug, Default)]
pub struct Holes {
    pub names: Vec<String>,
    /// A new name is an error, as it is on the right of a rule.
    pub closed: bool,
}

impl Holes {
    /// A closed set of holes.
    pub fn named(names: impl IntoIterator<Item = String>) -> Holes {
        Holes { names: names.into_iter().collect(), closed: true }
    }

    fn hole(&mut self, name: &str) -> Option<Hole> {
        if !self.closed && !self.names.iter().any(|known| known == name) {
            self.names.push(name.into());
        }
        self.names.iter().position(|known| known == name).map(crate::Index::new)
    }
}

/// An integer in decimal or hexadecimal, or a float with a point.
pub fn parse_word(text: &str) -> Option<u32> {
    match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None if text.contains('.') => text.parse::<f32>().ok().map(f32::to_bits),
        None => text.parse::<u32>().ok().or_else(|| text.parse::<i32>().ok().map(i32::cast_unsigned)),
    }
}

impl Pattern {
    pub fn parse(sexp: &Sexp, holes: &mut Holes) -> Result<Pattern, SyntaxError> {
        let Some((name, args)) = sexp.as_call() else {
            let atom = sexp.atom()?;
            let mut hole = || holes.hole(atom).ok_or_else(|| sexp.error(format!("`{atom}` is not bound")));
            return match atom.chars().next() {
                Some('?') => hole().map(Pattern::Any),
                Some('#') => hole().map(Pattern::AnyConst),
                _ => parse_word(atom)
                    .map(Pattern::Const)
                    .ok_or_else(|| sexp.error(format!("`{atom}` is not a 32-bit number"))),
            };
        };
        let prim = Prim::from_name(name).ok_or_else(|| sexp.error(format!("there is no operation `{name}`")))?;
        if args.len() != prim.arity() {
            return Err(sexp.error(format!("`{name}` takes {} operands, not {}", prim.arity(), args.len())));
        }
        Ok(Pattern::Apply(prim, args.iter().map(|arg| Pattern::parse(arg, holes)).collect::<Result<_, _>>()?))
    }

    /// The pattern's value when its holes have the given ones.
    pub fn evaluate<D: Domain>(&self, domain: &mut D, holes: &[D::Value]) -> D::Value {
        match self {
            Pattern::Any(hole) | Pattern::AnyConst(hole) => holes[crate::Index::index(*hole)],
            Pattern::Const(bits) => domain.constant(*bits),
            Pattern::Apply(prim, args) => {
                let args: SmallVec<[D::Value; 4]> = args.iter().map(|arg| arg.evaluate(domain, holes)).collect();
                domain.apply(*prim, &args)
            }
        }
    }

    /// The same term with other operations and holes.
    pub fn renamed(&self, prims: &impl Fn(Prim) -> Prim, holes: &impl Fn(Hole) -> Hole) -> Pattern {
        match self {
            Pattern::Any(hole) => Pattern::Any(holes(*hole)),
            Pattern::AnyConst(hole) => Pattern::AnyConst(holes(*hole)),
            Pattern::Const(bits) => Pattern::Const(*bits),
            Pattern::Apply(prim, args) => {
                Pattern::Apply(prims(*prim), args.iter().map(|arg| arg.renamed(prims, holes)).collect())
            }
        }
    }

    pub fn root(&self) -> Option<Prim> {
        match self {
            Pattern::Apply(prim, _) => Some(*prim),
            _ => None,
        }
    }

    /// Some operation in it passes the test.
    pub fn uses(&self, test: &impl Fn(Prim) -> bool) -> bool {
        matches!(self, Pattern::Apply(prim, args) if test(*prim) || args.iter().any(|arg| arg.uses(test)))
    }

    pub fn mentions(&self, wanted: Hole) -> bool {
        match self {
            Pattern::Any(hole) | Pattern::AnyConst(hole) => *hole == wanted,
            Pattern::Const(_) => false,
            Pattern::Apply(_, args) => args.iter().any(|arg| arg.mentions(wanted)),
        }
    }

    /// How many operations deep it is.
    pub fn depth(&self) -> usize {
        match self {
            Pattern::Apply(_, args) => 1 + args.iter().map(Pattern::depth).max().unwrap_or(0),
            _ => 0,
        }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let letter = |hole: &Hole| char::from(b'a' + (crate::Index::index(*hole) % 26) as u8);
        match self {
            Pattern::Any(hole) => write!(f, "?{}", letter(hole)),
            Pattern::AnyConst(hole) => write!(f, "#{}", letter(hole)),
            Pattern::Const(bits) => write!(f, "{bits:#x}"),
            Pattern::Apply(prim, args) => write!(f, "({} {})", prim.name(), itertools::join(args, " ")),
        }
    }
}
