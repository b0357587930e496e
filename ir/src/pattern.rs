//! Terms with holes: the sides of a rule, the meaning of an instruction, a transfer function.

use crate::rule::Expr;
use crate::syntax::{Sexp, SyntaxError, suggestion};
use crate::{Domain, Prim, index_type};
use smallvec::SmallVec;
use std::fmt;

index_type! {
    /// A pattern's variable, numbered by first appearance.
    pub Hole
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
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
        Holes {
            names: names.into_iter().collect(),
            closed: true,
        }
    }

    fn hole(&mut self, name: &str) -> Option<Hole> {
        if !self.closed && !self.names.iter().any(|known| known == name) {
            self.names.push(name.into());
        }
        self.names
            .iter()
            .position(|known| known == name)
            .map(crate::Index::new)
    }
}

/// An integer in decimal or hexadecimal, or a float with a point.
pub fn parse_word(text: &str) -> Option<u32> {
    match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None if text.contains('.') => text.parse::<f32>().ok().map(f32::to_bits),
        None => text
            .parse::<u32>()
            .ok()
            .or_else(|| text.parse::<i32>().ok().map(i32::cast_unsigned)),
    }
}

impl Pattern {
    /// Matches anything, as the hole of this number.
    pub fn hole(number: usize) -> Pattern {
        Pattern::Any(crate::Index::new(number))
    }

    pub fn parse(sexp: &Sexp, holes: &mut Holes) -> Result<Pattern, SyntaxError> {
        let mut errors = Vec::new();
        let expr = Expr::parse(sexp, holes, &mut errors);
        errors
            .into_iter()
            .next()
            .map_or_else(|| expr.primitive(), Err)
    }

    /// Reads a hole or a number.
    pub(crate) fn leaf(sexp: &Sexp, holes: &mut Holes) -> Result<Pattern, SyntaxError> {
        let atom = sexp.atom()?;
        if !atom.starts_with(['?', '#']) {
            let word = parse_word(atom)
                .ok_or_else(|| sexp.error(format!("`{atom}` is not a 32-bit number")));
            return word.map(Pattern::Const);
        }
        let unbound = |names: &[String]| {
            // Any one-letter name is near any other, so only its sigil can be offered.
            let near = names
                .iter()
                .filter(|name| atom.len() > 2 || name.get(1..) == atom.get(1..));
            sexp.error(format!("`{atom}` is not bound{}", suggestion(atom, near)))
        };
        let hole = holes.hole(atom).ok_or_else(|| unbound(&holes.names))?;
        Ok(if atom.starts_with('?') {
            Pattern::Any(hole)
        } else {
            Pattern::AnyConst(hole)
        })
    }

    /// The same term with others in place of its holes.
    pub fn filled(&self, holes: &[Pattern]) -> Pattern {
        match self {
            Pattern::Any(hole) | Pattern::AnyConst(hole) => {
                holes[crate::Index::index(*hole)].clone()
            }
            Pattern::Const(bits) => Pattern::Const(*bits),
            Pattern::Apply(prim, args) => {
                Pattern::Apply(*prim, args.iter().map(|arg| arg.filled(holes)).collect())
            }
        }
    }

    /// The pattern's value when its holes have the given ones.
    pub fn evaluate<D: Domain>(&self, domain: &mut D, holes: &[D::Value]) -> D::Value {
        match self {
            Pattern::Any(hole) | Pattern::AnyConst(hole) => holes[crate::Index::index(*hole)],
            Pattern::Const(bits) => domain.constant(*bits),
            Pattern::Apply(prim, args) => {
                let args: SmallVec<[D::Value; 4]> =
                    args.iter().map(|arg| arg.evaluate(domain, holes)).collect();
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
            Pattern::Apply(prim, args) => Pattern::Apply(
                prims(*prim),
                args.iter().map(|arg| arg.renamed(prims, holes)).collect(),
            ),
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

    /// How many operations it has.
    pub fn size(&self) -> usize {
        if let Pattern::Apply(_, args) = self {
            1 + args.iter().map(Pattern::size).sum::<usize>()
        } else {
            0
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
            Pattern::Apply(prim, args) => {
                write!(f, "({} {})", prim.name(), itertools::join(args, " "))
            }
        }
    }
}
