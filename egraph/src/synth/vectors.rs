//! The test vectors by which terms are told apart.

use radsat_ir::eval::{self, SIGN};
use radsat_ir::pattern::Pattern;
use radsat_ir::world::EDGE_WORDS;
use radsat_ir::{Domain, Prim};
use smallvec::SmallVec;

pub const VARIABLES: usize = 3;
const COUNT: usize = 64;

/// A term's value on each vector.
pub type Column = [u32; COUNT];

/// Float vectors have no NaN, and the two zeros count as one, so that rules which need a permission are proposed too.
pub struct Vectors {
    variables: [Column; VARIABLES],
    is_float: bool,
}

/// Evaluates on every vector at once, and notes a result that is not specified.
struct Columns {
    is_specified: bool,
}

impl Domain for Columns {
    type Value = Column;

    fn constant(&mut self, bits: u32) -> Column {
        [bits; COUNT]
    }

    fn apply(&mut self, prim: Prim, args: &[Column]) -> Column {
        std::array::from_fn(|n| {
            let words = || {
                args.iter()
                    .map(|column| column[n])
                    .collect::<SmallVec<[u32; 4]>>()
            };
            let value = self
                .is_specified
                .then(|| eval::fold(prim, &words()))
                .flatten();
            self.is_specified = value.is_some();
            value.unwrap_or(0)
        })
    }
}

impl Vectors {
    /// Some of the values lie at and beside the given constants, and some variables are equal.
    pub fn new(is_float: bool, constants: &[u32]) -> Vectors {
        let plain = [0.0, -0.0, 1.0, -1.0, 0.5, 2.0].map(f32::to_bits);
        let edges = [
            if is_float {
                &plain[..]
            } else {
                &EDGE_WORDS[..]
            },
            &[0, 0],
        ]
        .concat();
        let (mut random, mut variables) = (fastrand::Rng::with_seed(1), [[0; COUNT]; VARIABLES]);
        for (n, variable) in itertools::iproduct!(0..COUNT, 0..VARIABLES) {
            // The first vectors are ordinary ones, which tell most terms apart at once.
            variables[variable][n] = match if n < 2 { 7 } else { random.u8(..8) } {
                0 if variable > 0 => variables[random.usize(..variable)][n],
                1 if !constants.is_empty() => {
                    let near = if is_float { 0 } else { random.i32(-1..=1) };
                    constants[random.usize(..constants.len())].wrapping_add_signed(near)
                }
                2 | 3 => edges[random.usize(..edges.len())],
                _ if is_float => (4.0 * random.f32() - 2.0).to_bits(),
                4 => random.u32(..) >> random.u32(..32),
                _ => random.u32(..),
            };
        }
        Vectors {
            variables,
            is_float,
        }
    }

    /// The values of a term over the variables, unless one of them is unspecified.
    pub fn column(&self, pattern: &Pattern) -> Option<Column> {
        applied(pattern, &self.variables)
    }

    pub fn tidy(&self, word: u32) -> u32 {
        if self.is_float && word == SIGN {
            0
        } else {
            word
        }
    }

    /// What terms that behave alike share.
    pub fn behaviour(&self, column: &Column) -> Column {
        column.map(|word| self.tidy(word))
    }
}

pub fn applied(pattern: &Pattern, operands: &[Column]) -> Option<Column> {
    let mut columns = Columns { is_specified: true };
    let column = pattern.evaluate(&mut columns, operands);
    columns.is_specified.then_some(column)
}
