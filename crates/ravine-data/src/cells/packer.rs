//! Turning the text of cells into their codes.

#[cfg(feature = "read")]
mod pieces;

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::{Cells, FLOAT, INDEX_BITS, LONG, MAX_SHARED, MINUS, NEGATIVE, WORD, is_short};
use crate::decimal::Decimal;
use crate::value::INEXACT;

/// After this many, long numbers are measurements rather than labels, and are not looked up.
const MAX_SPELT: usize = 256;

/// Packs cells as they come. `Table::new` refuses a column long enough for an index to wrap.
#[derive(Clone, Default)]
pub(crate) struct Packer {
    pub(crate) cells: Cells,
    /// The indices of the words that later cells can share.
    shared: HashTable<u32>,
    hasher: RandomState,
    /// Whether the column has had [`MAX_SPELT`] words, here or in the packer that this one feeds.
    is_varied: bool,
    /// The bytes and codes of recent short words, which spare them the table.
    #[cfg(feature = "read")]
    recent: Vec<(u64, u32)>,
}

impl Packer {
    pub(crate) fn push(&mut self, cell: &str) {
        let code = self.code(cell);
        self.cells.codes.push(code);
    }

    fn code(&mut self, cell: &str) -> u32 {
        self.number(cell.as_bytes(), cell.len()).unwrap_or_else(|| self.store(cell))
    }

    /// The code of the first `length` of some bytes, if they are a plain number that loses nothing.
    #[inline(always)]
    fn number(&mut self, bytes: &[u8], length: usize) -> Option<u32> {
        self.decimal(Decimal::read(bytes, length)?)
    }

    #[inline(always)]
    fn decimal(&mut self, decimal @ Decimal { negative, digits, places }: Decimal) -> Option<u32> {
        if is_short(decimal) {
            return Some(places << INDEX_BITS | (u32::from(negative) * NEGATIVE) | digits as u32);
        }
        // Long identifiers stay text, because rounding would merge them.
        let is_measure = self.is_varied && (places > 0 || digits < INEXACT as u64);
        is_measure.then(|| self.long(digits, places as u8 | (u8::from(negative) * MINUS)))
    }

    #[inline(always)]
    fn long(&mut self, digits: u64, form: u8) -> u32 {
        self.cells.longs.push(digits);
        self.cells.forms.push(form);
        LONG << INDEX_BITS | (self.cells.longs.len() - 1) as u32
    }

    #[inline]
    fn store(&mut self, cell: &str) -> u32 {
        // No identifier has both a point and an exponent.
        if self.is_varied
            && matches!(cell.as_bytes(), [_, b'.', ..] | [b'-', _, b'.', ..])
            && cell.bytes().rev().any(|byte| byte | 0x20 == b'e')
            && let Some(x) = cell.parse().ok().filter(|x: &f64| x.is_finite())
        {
            return self.long(x.to_bits(), FLOAT);
        }
        let Self { cells, shared, hasher, is_varied, .. } = self;
        let hash = hasher.hash_one(cell);
        if let Some(index) = shared.find(hash, |&index| cells.word(index as usize) == cell) {
            return WORD << INDEX_BITS | index;
        }
        let index = cells.ends.len() as u32;
        cells.text.push_str(cell);
        cells.ends.push(cells.text.len() as u32);
        if shared.len() < MAX_SHARED {
            shared.insert_unique(hash, index, |&it| hasher.hash_one(cells.word(it as usize)));
        }
        *is_varied |= cells.ends.len() >= MAX_SPELT;
        WORD << INDEX_BITS | index
    }
}
