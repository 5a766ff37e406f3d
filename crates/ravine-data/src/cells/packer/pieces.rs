//! Packing a column from pieces of a file's text, which threads take apart and then join.

use std::borrow::Cow;
use std::ops::Range;

use super::Packer;
use crate::cells::{Cell, Cells, INDEX_BITS, LONG, MAX_ROWS, WORD};

impl Packer {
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
            let (bytes, length) = (&text.as_bytes()[place.start..], place.len());
            *code = match self.number(bytes, length) {
                Some(code) => code,
                None => self.word(bytes, length, |own| match clean(&text[place]) {
                    cell if cell.len() == length => own.store(&cell),
                    cell => own.code(&cell),
                }),
            };
        }
        self.cells.codes = codes;
    }

    /// Adds the cell that is the first `length` of some bytes.
    #[cfg(feature = "parquet")]
    #[inline]
    pub(crate) fn push_bytes(&mut self, bytes: &[u8], length: usize) {
        let store = |own: &mut Self| own.store(&String::from_utf8_lossy(&bytes[..length]));
        let code = self.number(bytes, length).unwrap_or_else(|| self.word(bytes, length, store));
        self.cells.codes.push(code);
    }

    /// Adds a whole number, as if it had been spelt.
    #[cfg(feature = "parquet")]
    #[inline]
    pub(crate) fn push_whole(&mut self, number: i64) {
        let (negative, digits) = (number < 0, number.unsigned_abs());
        let code = self.decimal(crate::decimal::Decimal { negative, digits, places: 0 });
        let code = code.unwrap_or_else(|| self.store(&number.to_string()));
        self.cells.codes.push(code);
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

    /// The code of the first `length` of some bytes: a recent one, or else what `store` gives.
    #[inline(always)]
    fn word(&mut self, bytes: &[u8], length: usize, store: impl FnOnce(&mut Self) -> u32) -> u32 {
        // No text has the byte 0xff, so it can mark the end.
        let key = bytes
            .first_chunk()
            .filter(|_| length <= 8)
            .map(|&bytes| u64::from_le_bytes(bytes) | u64::MAX.unbounded_shl(8 * length as u32));
        let slot = key.map_or(0, |key| (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 58) as usize);
        if let Some(&(known, code)) = self.recent.get(slot)
            && Some(known) == key
        {
            return code;
        }
        let code = store(self);
        if let Some(key) = key {
            self.recent.resize(64, (key, code));
            self.recent[slot] = (key, code);
        }
        code
    }
}
