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
}
