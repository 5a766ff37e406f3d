//! A column's text in four bytes a cell.
//!
//! Most cells of a large file are short decimals or recurring words. A decimal is packed into its
//! code together with its spelling, and a word is stored once, so a table is smaller than its file
//! and no number is parsed twice.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::Value;
use crate::decimal::{Decimal, signed};
use crate::value::INEXACT;

/// The most cells in a column, which is what the index in a code can count.
pub(crate) const MAX_ROWS: usize = 1 << INDEX_BITS;
const INDEX_BITS: u32 = 28;
const NEGATIVE: u32 = 1 << (INDEX_BITS - 1);
/// A code's top four bits are a decimal's places, or one of these.
const WORD: u32 = 14;
const LONG: u32 = 15;
const POWERS: [f64; WORD as usize] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13];

/// After this many distinct words a column is taken to have no end of them.
pub(crate) const MAX_SHARED: usize = 1 << 14;
/// After this many, long decimals are measurements rather than labels, and only their values stay.
const MAX_SPELT: usize = 256;

/// One cell, unpacked.
#[derive(Clone, Copy)]
pub(crate) enum Cell<'a> {
    Decimal(Decimal),
    Long(f64),
    Word(&'a str),
}

impl<'a> Cell<'a> {
    #[inline]
    pub(crate) fn value(self) -> Value<'a> {
        match self {
            Self::Decimal(decimal) => Value::Number(short_value(decimal)),
            Self::Long(x) => Value::Number(x).tidy(),
            Self::Word(text) => Value::Text(text).tidy(),
        }
    }

    pub(crate) fn spelling(self) -> Cow<'a, str> {
        match (self, self.value()) {
            (Self::Decimal(Decimal { places, .. }), Value::Number(x)) => {
                format!("{x:.*}", places as usize).into()
            }
            (Self::Word(text), _) => text.into(),
            (_, value) => value.spelling(),
        }
    }

    /// Whether it has the form `1.234`, in which the point may also group thousands.
    #[inline]
    pub(crate) fn may_be_grouped(self) -> bool {
        matches!(self, Self::Decimal(Decimal { digits: 1000..1_000_000, places: 3, .. }))
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Cells {
    pub(crate) codes: Vec<u32>,
    longs: Vec<f64>,
    /// The words, end to end.
    text: String,
    ends: Vec<u32>,
}

impl Cells {
    #[inline(always)]
    pub(crate) fn get(&self, row: usize) -> Cell<'_> {
        let code = self.codes[row];
        let index = code as usize % MAX_ROWS;
        match code >> INDEX_BITS {
            WORD => Cell::Word(self.word(index)),
            LONG => Cell::Long(self.longs[index]),
            _ => Cell::Decimal(unpack(code)),
        }
    }

    pub(crate) fn numbers(&self) -> Packed<'_> {
        Packed { codes: &self.codes, longs: &self.longs }
    }

    /// The cells that were packed as numbers, in order.
    pub(crate) fn written(&self) -> impl Iterator<Item = Cell<'_>> {
        let rows = (0..).zip(&self.codes).filter(|&(_, code)| code >> INDEX_BITS != WORD);
        rows.map(|(row, _)| self.get(row))
    }

    /// The cells that were not packed as numbers. One that recurs is usually here once.
    pub(crate) fn words(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.ends.len()).map(|index| self.word(index))
    }

    /// Whether the words are too long for their offsets.
    pub(crate) fn overflows(&self) -> bool {
        u32::try_from(self.text.len()).is_err()
    }

    #[inline]
    fn word(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start as usize..self.ends[index] as usize]
    }
}

/// The part of some [`Cells`] that a loop over their numbers needs.
#[derive(Clone, Copy)]
pub(crate) struct Packed<'a> {
    codes: &'a [u32],
    longs: &'a [f64],
}

impl Packed<'_> {
    /// The number in a row, unless it has a word, or a point that may group thousands when that is
    /// `in_doubt`.
    #[inline(always)]
    pub(crate) fn get(self, row: usize, in_doubt: bool) -> Option<f64> {
        let code = self.codes[row];
        match code >> INDEX_BITS {
            WORD => None,
            LONG => Some(self.longs[code as usize % MAX_ROWS]),
            _ if in_doubt && Cell::Decimal(unpack(code)).may_be_grouped() => None,
            _ => Some(short_value(unpack(code))),
        }
    }
}

#[inline(always)]
fn unpack(code: u32) -> Decimal {
    let (negative, digits) = (code & NEGATIVE != 0, (code % NEGATIVE).into());
    Decimal { negative, digits, places: code >> INDEX_BITS }
}

#[inline(always)]
fn short_value(Decimal { negative, digits, places }: Decimal) -> f64 {
    // Both numbers are exact, so the quotient is rounded correctly.
    signed(f64::from(digits as i32) / POWERS[places as usize], negative)
}

/// Packs cells as they come. `Table::new` refuses a column long enough for an index to wrap.
#[derive(Clone, Default)]
pub(crate) struct Packer {
    pub(crate) cells: Cells,
    /// The indices of the words that later cells can share.
    shared: HashTable<u32>,
    hasher: RandomState,
    /// Whether the column has had [`MAX_SPELT`] words, here or in the packer that this one feeds.
    is_varied: bool,
    /// Long decimals that have their codes. Their divisions overlap if they are done together.
    waiting: Vec<Decimal>,
}

impl Packer {
    pub(crate) fn push(&mut self, cell: &str) {
        let code = self.code(cell);
        self.cells.codes.push(code);
        self.convert();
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
                None => match clean(&text[place.clone()]) {
                    cell if cell.len() == place.len() => self.store(&cell),
                    cell => self.code(&cell),
                },
            };
        }
        self.cells.codes = codes;
        self.convert();
    }

    /// Adds the cells of `other`, as if each had been pushed.
    pub(crate) fn append(&mut self, other: &mut Self) {
        let (more, first) = (&other.cells, self.cells.longs.len() as u32);
        self.cells.longs.extend(&more.longs);
        let words: Vec<u32> = more.words().map(|word| self.code(word)).collect();
        self.convert();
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

    /// Makes room for other cells of the same column.
    pub(crate) fn clear(&mut self) {
        let Cells { codes, longs, text, ends } = &mut self.cells;
        codes.clear();
        longs.clear();
        text.clear();
        ends.clear();
        self.shared.clear();
    }

    fn code(&mut self, cell: &str) -> u32 {
        self.number(cell.as_bytes(), cell.len()).unwrap_or_else(|| self.store(cell))
    }

    /// The code of the first `length` of some bytes, if they are a plain number that loses nothing.
    #[inline(always)]
    fn number(&mut self, bytes: &[u8], length: usize) -> Option<u32> {
        let decimal @ Decimal { negative, digits, places } = Decimal::read(bytes, length)?;
        if digits < NEGATIVE.into() && places < WORD {
            return Some(places << INDEX_BITS | (u32::from(negative) * NEGATIVE) | digits as u32);
        }
        // Long identifiers stay text, because rounding would merge them.
        let is_measure = self.is_varied && (places > 0 || digits < INEXACT as u64);
        is_measure.then(|| {
            self.waiting.push(decimal);
            LONG << INDEX_BITS | (self.cells.longs.len() + self.waiting.len() - 1) as u32
        })
    }

    #[inline]
    fn convert(&mut self) {
        self.cells.longs.extend(self.waiting.drain(..).map(Decimal::value));
    }

    #[inline]
    fn store(&mut self, cell: &str) -> u32 {
        if self.is_varied
            && cell.bytes().any(|byte| byte == b'.')
            && let Some(x) = cell.parse().ok().filter(|x: &f64| x.is_finite())
        {
            self.convert();
            self.cells.longs.push(x);
            return LONG << INDEX_BITS | (self.cells.longs.len() - 1) as u32;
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
