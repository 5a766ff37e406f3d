//! Turning the text of cells into their codes.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::{
    Cell, Cells, FLOAT, INDEX_BITS, LONG, MAX_ROWS, MAX_SHARED, MINUS, NEGATIVE, WORD, is_short,
};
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
    recent: Vec<(u64, u32)>,
}

impl Packer {
    pub(crate) fn push(&mut self, cell: &str) {
        let code = self.code(cell);
        self.cells.codes.push(code);
    }

    /// Adds the cells at some `places` in a text, which `clean` rids of quotes and padding.
    #[inline]
    pub(crate) fn extend(
        &mut self,
        text: &str,
        places: impl ExactSizeIterator<Item = Range<usize>>,
        clean: impl Fn(&str) -> Cow<'_, str>,
    ) {
        let mut codes = std::mem::take(&mut self.cells.codes);
        let first = codes.len();
        codes.resize(first + places.len(), 0);
        for (code, place) in codes[first..].iter_mut().zip(places) {
            *code = match self.number(&text.as_bytes()[place.start..], place.len()) {
                Some(code) => code,
                None => self.word(text, place, &clean),
            };
        }
        self.cells.codes = codes;
    }

    /// Adds the cells of `other`, as if each had been pushed.
    pub(crate) fn append(&mut self, other: &mut Self) {
        let (more, first) = (&other.cells, self.cells.longs.len() as u32);
        self.cells.longs.extend(&more.longs);
        self.cells.forms.extend(&more.forms);
        let words: Vec<u32> = more.words().map(|word| self.code(word)).collect();
        if words.is_empty() {
            let moved =
                |&code: &u32| code.wrapping_add(first * u32::from(code >> INDEX_BITS == LONG));
            self.cells.codes.extend(more.codes.iter().map(moved));
        } else {
            self.cells.codes.extend(more.codes.iter().map(|&code| match code >> INDEX_BITS {
                WORD => words[code as usize % MAX_ROWS],
                LONG => code.wrapping_add(first),
                _ => code,
            }));
        }
        other.is_varied = self.is_varied;
    }

    pub(crate) fn ends_blank(&self) -> bool {
        let last = self.cells.codes.len().checked_sub(1);
        last.is_some_and(|row| matches!(self.cells.get(row), Cell::Word("")))
    }

    /// Makes room for other cells of the same column.
    pub(crate) fn clear(&mut self) {
        let Cells { codes, longs, forms, text, ends } = &mut self.cells;
        codes.clear();
        longs.clear();
        forms.clear();
        text.clear();
        ends.clear();
        self.shared.clear();
        self.recent.clear();
    }

    /// The code of a cell of a text that is no plain number as it stands.
    #[inline(always)]
    fn word(
        &mut self,
        text: &str,
        place: Range<usize>,
        clean: impl Fn(&str) -> Cow<'_, str>,
    ) -> u32 {
        let (length, eight) = (place.len(), text.as_bytes()[place.start..].first_chunk());
        // No text has the byte 0xff, so it can mark the end.
        let key = eight
            .filter(|_| length <= 8)
            .map(|&bytes| u64::from_le_bytes(bytes) | u64::MAX.unbounded_shl(8 * length as u32));
        let slot = key.map_or(0, |key| (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 58) as usize);
        if let Some(&(known, code)) = self.recent.get(slot)
            && Some(known) == key
        {
            return code;
        }
        let code = match clean(&text[place]) {
            cell if cell.len() == length => self.store(&cell),
            cell => self.code(&cell),
        };
        if let Some(key) = key {
            self.recent.resize(64, (key, code));
            self.recent[slot] = (key, code);
        }
        code
    }

    fn code(&mut self, cell: &str) -> u32 {
        self.number(cell.as_bytes(), cell.len()).unwrap_or_else(|| self.store(cell))
    }

    /// The code of the first `length` of some bytes, if they are a plain number that loses nothing.
    #[inline(always)]
    fn number(&mut self, bytes: &[u8], length: usize) -> Option<u32> {
        let decimal @ Decimal { negative, digits, places } = Decimal::read(bytes, length)?;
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
