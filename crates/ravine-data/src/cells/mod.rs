//! A column's text in four bytes a cell.
//!
//! Most cells of a large file are short decimals or recurring words. A decimal is packed into its
//! code together with its spelling, and a word is stored once, so a table is smaller than its file
//! and no number is parsed twice.

mod packer;

use std::borrow::Cow;

use crate::Value;
use crate::decimal::{Decimal, signed};
pub(crate) use packer::Packer;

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
/// A long number's form is its places and this sign; or it is the bits of an `f64`.
const MINUS: u8 = 0x80;
const FLOAT: u8 = u8::MAX;

/// One cell, unpacked.
#[derive(Clone, Copy)]
pub(crate) enum Cell<'a> {
    Decimal(Decimal),
    /// A number whose spelling is not kept.
    Float(f64),
    Word(&'a str),
}

impl<'a> Cell<'a> {
    #[inline]
    pub(crate) fn value(self) -> Value<'a> {
        match self {
            Self::Decimal(decimal) if is_short(decimal) => Value::Number(short_value(decimal)),
            Self::Decimal(decimal) => Value::Number(decimal.value()),
            Self::Float(x) => Value::Number(x).tidy(),
            Self::Word(text) => Value::Text(text).tidy(),
        }
    }

    pub(crate) fn spelling(self) -> Cow<'a, str> {
        match self {
            Self::Decimal(decimal) => decimal.spelling().into(),
            Self::Float(_) => self.value().spelling(),
            Self::Word(text) => text.into(),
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
    /// The digits and forms of the numbers that are too long for a code.
    longs: Vec<u64>,
    forms: Vec<u8>,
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
            LONG => self.numbers().long(index),
            _ => Cell::Decimal(unpack(code)),
        }
    }

    pub(crate) fn numbers(&self) -> Packed<'_> {
        Packed { codes: &self.codes, longs: &self.longs, forms: &self.forms }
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
    longs: &'a [u64],
    forms: &'a [u8],
}

impl Packed<'_> {
    /// The number in a row, unless it has a word, or a point that may group thousands when that is
    /// `in_doubt`.
    #[inline(always)]
    pub(crate) fn get(self, row: usize, in_doubt: bool) -> Option<f64> {
        let code = self.codes[row];
        match code >> INDEX_BITS {
            WORD => None,
            LONG => match self.long(code as usize % MAX_ROWS) {
                Cell::Decimal(decimal) => Some(decimal.value()),
                Cell::Float(x) => Some(x),
                Cell::Word(_) => None,
            },
            _ if in_doubt && Cell::Decimal(unpack(code)).may_be_grouped() => None,
            _ => Some(short_value(unpack(code))),
        }
    }

    #[inline(always)]
    fn long(self, index: usize) -> Cell<'static> {
        match (self.longs[index], self.forms[index]) {
            (bits, FLOAT) => Cell::Float(f64::from_bits(bits)),
            (digits, form) => Cell::Decimal(Decimal {
                negative: form >= MINUS,
                digits,
                places: (form % MINUS).into(),
            }),
        }
    }
}

#[inline(always)]
fn is_short(decimal: Decimal) -> bool {
    decimal.digits < NEGATIVE.into() && decimal.places < WORD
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
