//! Changes of structure, which serve every input language.

mod countdown;
mod merge;

pub use countdown::count_down;
pub use merge::merge_neighbours;
