//! Loads from an array of constants at a run-time index, where that beats selecting among its elements.
//!
//! The words that one load can give are laid out in the function's table as a *row* for each value of its indices.
//! Rows are padded so that the fewest instructions fetch one: a `vec3` takes four words. Southern Islands finds the
//! table beside its code, and the R600 family in a uniform block that the loader fills.

use super::Result;
use super::math::Word;
use super::pointer::Step;
use super::reader::Reader;
use radsat_convention::mesa::{MAX_UNIFORM_BLOCKS, MAX_UNIFORM_BYTES};
use radsat_convention::si::invariant_load;
use radsat_ir::builder::Slot;
use radsat_ir::effect::{Access, Action, Space, Width};
use radsat_ir::interface::{Block, Interface, Loader};
use radsat_ir::launch::Symbol;
use radsat_ir::pass::reads_table;
use radsat_ir::transfer::{LINE_BYTES, Route};
use radsat_ir::{Function, Input, Prim, Term};

/// The most words that are selected among, since a load costs about as much. The R600 family makes four or five
/// selects at a time, and its fetch may need a clause of its own.
const MAX_SELECTED_SI: usize = 8;
const MAX_SELECTED_R600: usize = 48;
const LINE_WORDS: usize = LINE_BYTES as usize / 4;

impl Reader<'_> {
    /// The constant buffer that can hold the table. A `.gsh` could not give its contents.
    pub fn table_buffer(&self) -> Option<u8> {
        let blocks = self.interface.uniform_blocks.iter();
        let numbered = blocks.filter(|block| block.buffer > 0).count();
        let has_room = self.interface.loader == Loader::Mesa && numbered < MAX_UNIFORM_BLOCKS;
        has_room.then_some(numbered as u8 + 1)
    }

    /// The words at some offsets from run-time indices into a variable, if those are constants and worth loading.
    pub fn load_from_table(
        &self,
        slots: &[Slot],
        steps: &[Step],
        offsets: &[u32],
    ) -> Result<Option<Vec<Term>>> {
        let (most, width) = match (&self.si, self.table_buffer()) {
            (Some(_), _) if offsets.len() <= 2 => (MAX_SELECTED_SI, offsets.len()),
            (Some(_), _) => (MAX_SELECTED_SI, offsets.len().next_multiple_of(LINE_WORDS)),
            (None, Some(_)) => (
                MAX_SELECTED_R600,
                offsets.len().next_multiple_of(LINE_WORDS),
            ),
            (None, None) => return Ok(None),
        };
        let rows = (steps.iter()).fold(1usize, |rows, step| {
            rows.saturating_mul(step.count as usize)
        });
        let fits = rows.saturating_mul(4 * width) <= MAX_UNIFORM_BYTES as usize;
        if steps.is_empty() || !fits || rows * offsets.len() <= most {
            return Ok(None);
        }
        self.spend(rows * width)?;
        let words = self.rows(slots, steps, offsets, width);
        let Some(start) = words.and_then(|words| self.table_offset(&words)) else {
            return Ok(None);
        };
        let row = steps.iter().fold(self.math().word(0), |row, step| {
            row.times(step.count).with(Prim::Add, step.index)
        });
        let mut words = match self.table_buffer() {
            Some(buffer) => self.fetch_row(buffer, row, start, width)?,
            // No descriptor bounds the table, so the index is kept within it.
            None => self.load_row(row.with(Prim::UMin, rows as u32 - 1), start, width)?,
        };
        words.truncate(offsets.len());
        Ok(Some(words))
    }

    /// The words of every row, if all are constants. Those that the variable does not define are zero.
    fn rows(
        &self,
        slots: &[Slot],
        steps: &[Step],
        offsets: &[u32],
        width: usize,
    ) -> Option<Vec<u32>> {
        let starts = steps.iter().fold(vec![0u32], |starts, step| {
            let elements = itertools::iproduct!(starts, 0..step.count);
            Vec::from_iter(
                elements.map(|(start, n)| start.wrapping_add(n.wrapping_mul(step.stride))),
            )
        });
        let mut builder = self.builder.borrow_mut();
        let word = |(start, n): (u32, usize)| {
            let place = offsets.get(n).map(|offset| offset.wrapping_add(start) / 4);
            let slot = place.and_then(|place| slots.get(place as usize));
            match slot.map(|&slot| builder.get(slot)) {
                Some(term) if !builder.is_undef(term) => builder.as_const(term),
                _ => Some(0),
            }
        };
        itertools::iproduct!(starts, 0..width).map(word).collect()
    }

    /// Where the table has these words, at the start of a line, if there is room for them.
    fn table_offset(&self, words: &[u32]) -> Option<u32> {
        let bytes = Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
        let (mut table, line) = (self.table.borrow_mut(), LINE_BYTES as usize);
        let mut starts = (0..table.len()).step_by(line);
        let found = starts.find(|&start| table[start..].starts_with(&bytes));
        let end = table.len().next_multiple_of(line);
        if found.is_none() && end + bytes.len() <= MAX_UNIFORM_BYTES as usize {
            table.resize(end, 0);
            table.extend(&bytes);
            return Some(end as u32);
        }
        found.map(|start| start as u32)
    }

    fn fetch_row(&self, buffer: u8, row: Word, start: u32, width: usize) -> Result<Vec<Term>> {
        let load = Action::Load(Access::read(Space::Constant(buffer), Width::Word));
        let (lines, mut words) = ((width / LINE_WORDS) as u32, Vec::new());
        for line in (start / LINE_BYTES..).take(lines as usize) {
            let address = row.times(lines).with(Prim::Add, line);
            words.extend(self.effect(load, &[address.term], LINE_WORDS)?);
        }
        Ok(words)
    }

    fn load_row(&self, row: Word, start: u32, width: usize) -> Result<Vec<Term>> {
        let base = row.times(4 * width as u32);
        let [low, high] =
            [Symbol::TableLow, Symbol::TableHigh].map(|symbol| self.given(Input::Symbol(symbol)));
        let sum = low.with(Prim::Add, base).term;
        let carried = high.with(Prim::Add, low.with(Prim::Carry, base)).term;
        let mut words = Vec::new();
        for offset in (start..start + 4 * width as u32).step_by(LINE_BYTES as usize) {
            let place = [sum, carried, self.math().word(offset).term];
            let load = invariant_load(Route::Global);
            words.extend(self.effect(load, &place, width.min(LINE_WORDS))?);
        }
        Ok(words)
    }
}

/// Drops a table that nothing reads any more. One that the loader must supply gets its row in the binding table.
pub fn settle(function: &mut Function, interface: &mut Interface) {
    if !reads_table(function) {
        function.table.clear();
        function.signature.table_buffer = None;
    }
    let block = |buffer| Block::of_constants(buffer, &function.table);
    (interface.uniform_blocks).extend(function.signature.table_buffer.map(block));
}
