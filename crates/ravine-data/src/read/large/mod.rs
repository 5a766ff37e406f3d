//! Files that need not fit in memory: [`Parts`] reads one in order, and [`Blocks`] in any order.

mod array;
mod blocks;
#[cfg(feature = "parquet")]
mod columns;
mod parts;
mod places;
mod text;

pub use blocks::Blocks;
pub use parts::Parts;

/// About how many of a file's bytes are in a block: enough that a disk hardly minds the seek.
const BLOCK: usize = 32 << 10;

/// How much memory the rows that are read at once may take.
#[derive(Clone, Copy, Debug)]
pub struct Room {
    /// For them all.
    pub bytes: usize,
    /// What the caller will add to each row, such as by encoding it.
    pub each_row: usize,
}

impl Room {
    /// How many rows of so many bytes in the file fit in it, and at least one.
    pub fn rows(self, row_bytes: usize) -> usize {
        (self.bytes / self.row(row_bytes).max(1)).max(1)
    }

    /// What one such row takes.
    pub(super) fn row(self, row_bytes: usize) -> usize {
        // A row is held as it was read and as it was parsed, in buffers that may have doubled.
        3 * row_bytes + self.each_row
    }
}
