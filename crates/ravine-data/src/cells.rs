//! A column's text in four bytes a cell.
//!
//! Most cells of a large file are short decimals or recurring words. A decimal is packed into its
//! code together with its spelling, and a word is stored once, so a table is smaller than its file
//! and no number is parsed twice.

use std::borrow::Cow;

use foldhash::HashMap;

use crate::Value;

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
const MAX_SHARED: usize = 1 << 14;
/// After this many, long decimals are measurements rather than labels, and only their values stay.
const MAX_SPELT: usize = 256;

/// One cell, unpacked.
#[derive(Clone, Copy)]
pub(crate) enum Cell<'a> {
    /// `digits / 10^places`, as written with a point.
    Decimal {
        negative: bool,
        digits: u32,
        places: u32,
    },
    Long(f64),
    Word(&'a str),
}

impl<'a> Cell<'a> {
    #[inline]
    pub(crate) fn value(self) -> Value<'a> {
        match self {
            Self::Decimal { negative, digits, places } => {
                // Both numbers are exact, so the quotient is rounded correctly.
                let size = f64::from(digits) / POWERS[places as usize];
                Value::Number(size.copysign(1.0 - 2.0 * f64::from(negative)))
            }
            Self::Long(x) => Value::Number(x).tidy(),
            Self::Word(text) => Value::Text(text).tidy(),
        }
    }

    pub(crate) fn spelling(self) -> Cow<'a, str> {
        match (self, self.value()) {
            (Self::Decimal { places, .. }, Value::Number(x)) => {
                format!("{x:.*}", places as usize).into()
            }
            (Self::Word(text), _) => text.into(),
            (_, value) => value.spelling(),
        }
    }

    /// Whether it has the form `1.234`, in which the point may also group thousands.
    pub(crate) fn may_be_grouped(self) -> bool {
        matches!(self, Self::Decimal { digits: 1000..1_000_000, places: 3, .. })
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
    #[inline]
    pub(crate) fn get(&self, row: usize) -> Cell<'_> {
        let code = self.codes[row];
        let index = code as usize % MAX_ROWS;
        match code >> INDEX_BITS {
            WORD => Cell::Word(self.word(index)),
            LONG => Cell::Long(self.longs[index]),
            places => {
                Cell::Decimal { negative: code & NEGATIVE != 0, digits: code % NEGATIVE, places }
            }
        }
    }

    /// The cells that were not packed as numbers. One that recurs is usually here once.
    pub(crate) fn words(&self) -> impl Iterator<Item = &str> + Clone {
        (0..self.ends.len()).map(|index| self.word(index))
    }

    /// Whether the words are too long for their offsets.
    pub(crate) fn overflows(&self) -> bool {
        u32::try_from(self.text.len()).is_err()
    }

    fn word(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start as usize..self.ends[index] as usize]
    }
}

/// Packs cells as they come. `Table::new` refuses a column long enough for an index to wrap.
#[derive(Clone, Default)]
pub(crate) struct Packer {
    pub(crate) cells: Cells,
    shared: HashMap<Box<str>, u32>,
}

impl Packer {
    #[inline]
    pub(crate) fn push(&mut self, cell: &str) {
        let code = pack_decimal(cell.as_bytes()).unwrap_or_else(|| self.store(cell));
        self.cells.codes.push(code);
    }

    fn store(&mut self, cell: &str) -> u32 {
        let Cells { longs, text, ends, .. } = &mut self.cells;
        if ends.len() >= MAX_SPELT
            && let Ok(x) = cell.parse::<f64>()
            && x.is_finite()
            && cell.bytes().any(|byte| byte == b'.')
        {
            longs.push(x);
            return LONG << INDEX_BITS | (longs.len() - 1) as u32;
        }
        if let Some(&code) = self.shared.get(cell) {
            return code;
        }
        let code = WORD << INDEX_BITS | ends.len() as u32;
        text.push_str(cell);
        ends.push(text.len() as u32);
        if self.shared.len() < MAX_SHARED {
            self.shared.insert(cell.into(), code);
        }
        code
    }
}

/// The code of a decimal of up to eight digits that can be spelt again exactly.
#[inline]
fn pack_decimal(cell: &[u8]) -> Option<u32> {
    let negative = cell.first() == Some(&b'-');
    let body = &cell[usize::from(negative)..];
    let is_usual = matches!(body, [b'0'] | [b'0', b'.', ..] | [b'1'..=b'9', ..]);
    if !is_usual || body.len() > POWERS.len() + 1 {
        return None;
    }
    let (mut digits, mut places) = (0u64, 0);
    for (at, &byte) in body.iter().enumerate() {
        match byte {
            b'0'..=b'9' => digits = 10 * digits + u64::from(byte - b'0'),
            b'.' if places == 0 && at + 1 < body.len() => places = body.len() - at - 1,
            _ => return None,
        }
    }
    let head = (places as u32) << INDEX_BITS | (u32::from(negative) * NEGATIVE);
    (digits < NEGATIVE.into()).then_some(head | digits as u32)
}
