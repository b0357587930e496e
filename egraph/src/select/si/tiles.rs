//! The patterns that the table's rows cover in a float mode.

use super::{Bank, Work};
use radsat_ir::launch::Mode;
use radsat_ir::pattern::Pattern;
use radsat_ir::{Index, Prim};
use radsat_isa::Repertoire;
use radsat_isa::si::execute::{modified, scales_outputs};
use radsat_isa::si::table::{Flags, Kind, Row};

/// One result of a row, with a choice of output modifiers.
pub struct Tile {
    pub pattern: Pattern,
    pub holes: usize,
    pub work: Work,
    pub result: u8,
    pub bank: Bank,
    /// What each operand is. A row that works on lane masks has those in place of its pairs.
    pub kinds: Vec<Kind>,
    pub commutes: bool,
}

fn tile(row: &'static Row, kinds: &[Kind], pattern: Pattern, result: usize, bank: Bank) -> Tile {
    Tile {
        pattern,
        holes: kinds.iter().map(|kind| kind.terms()).sum(),
        work: Work::Alu {
            row,
            clamp: false,
            omod: 0,
        },
        result: result as u8,
        bank,
        kinds: kinds.into(),
        commutes: kinds.first().is_some_and(|kind| kind.terms() == 1) && row.commutes(),
    }
}

/// A bitwise row on lane masks, each of which is one term.
fn on_masks(row: &'static Row) -> Tile {
    let kinds: Vec<Kind> = row
        .operands
        .iter()
        .map(|&kind| if kind == Kind::Pair { Kind::Mask } else { kind })
        .collect();
    let pattern = row.meanings[0].renamed(&|prim| prim, &|hole| Index::new(hole.index() / 2));
    Tile {
        commutes: pattern.root().is_some_and(Prim::commutes) && pattern.depth() == 1,
        ..tile(row, &kinds, pattern, 0, Bank::Mask)
    }
}

fn of_row(row: &'static Row, mode: Mode) -> Vec<Tile> {
    let own = if row.format.is_scalar_alu() {
        Bank::Scalar
    } else {
        Bank::Vector
    };
    let bank = |&kind: &Kind| match kind {
        Kind::Scc => vec![Bank::Scc],
        Kind::Mask => vec![Bank::Mask],
        _ => vec![own; kind.terms()],
    };
    let meanings = row
        .meanings
        .iter()
        .map(|term| term.renamed(&|prim| row.in_mode(prim, mode), &|hole| hole));
    let results = meanings.zip(row.results.iter().flat_map(bank)).enumerate();
    let mut tiles: Vec<Tile> = results
        .map(|(n, (pattern, bank))| tile(row, &row.operands, pattern, n, bank))
        .collect();
    let first = tiles[0].pattern.clone();
    // A flag beside a result is only worth having from a sum, whose carry goes on; compares give the others.
    tiles.retain(|tile| {
        tile.bank == own || tile.result == 0 || matches!(first.root(), Some(Prim::Add | Prim::Sub))
    });
    tiles.retain(|tile| (0..tile.holes).all(|hole| tile.pattern.mentions(Index::new(hole))));
    if row.tests_result() && row.meanings.len() == 1 {
        tiles.push(tile(
            row,
            &row.operands,
            Pattern::Apply(Prim::Ne, vec![first.clone(), Pattern::Const(0)]),
            1,
            Bank::Scc,
        ));
    }
    tiles.extend(row.flags.contains(Flags::BITWISE).then(|| on_masks(row)));
    // Minima and maxima do not flush, and what their modifiers make of a denormal is not known.
    let flushes = first.root().is_some_and(Prim::gives_canonical);
    if row.flags.contains(Flags::OUTPUT_MODIFIERS) && (flushes || mode.keeps_denormals) {
        for (omod, clamp) in
            itertools::iproduct!(0..if scales_outputs(mode) { 4 } else { 1 }, [false, true]).skip(1)
        {
            let pattern = modified(first.clone(), omod, clamp, mode);
            tiles.push(Tile {
                work: Work::Alu { row, clamp, omod },
                ..tile(row, &row.operands, pattern, 0, own)
            });
        }
    }
    tiles
}

/// By the operation at their root.
pub fn tiles(repertoire: &Repertoire, mode: Mode) -> Vec<Vec<Tile>> {
    let mut by_root: Vec<Vec<Tile>> = Prim::ALL.iter().map(|_| Vec::new()).collect();
    let suits = |row: &&Row| mode.keeps_denormals || !row.flags.contains(Flags::GRADUAL_ONLY);
    for tile in repertoire
        .si_rows()
        .filter(suits)
        .flat_map(|row| of_row(row, mode))
    {
        by_root[tile
            .pattern
            .root()
            .expect("a selectable meaning is an operation") as usize]
            .push(tile);
    }
    by_root
}
