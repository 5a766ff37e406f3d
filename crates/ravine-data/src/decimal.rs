//! Plain numbers, straight from their bytes.

use crate::value::INEXACT;

const POWERS: [u32; 9] = [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
/// A byte of 1 in each place of a word.
const ONES: u64 = u64::MAX / 255;

/// `digits / 10^places`, as written with a point and with no needless zero in front.
#[derive(Clone, Copy)]
pub(crate) struct Decimal {
    pub(crate) negative: bool,
    /// Under 10⁸.
    pub(crate) digits: u32,
    pub(crate) places: u32,
}

impl Decimal {
    /// Reads the first `length` of some bytes, which no digit may follow. It is quickest if there are
    /// eight more, and does not branch on the number of digits.
    #[inline]
    pub(crate) fn read(bytes: &[u8], length: usize) -> Option<Self> {
        if !(1..="-0.12345678".len()).contains(&length) {
            return None;
        }
        let negative = bytes[0] == b'-';
        let (body, length) = (&bytes[usize::from(negative)..], length - usize::from(negative));
        let (whole, figures) = leading_digits(body);
        if figures == 0 || (body[0] == b'0') & (figures > 1) {
            return None;
        } else if figures == length {
            return Some(Self { negative, digits: whole as u32, places: 0 });
        }
        let (fraction, places) = leading_digits(body[figures..].strip_prefix(b".")?);
        let digits = whole * u64::from(POWERS[places]) + fraction;
        let is_all = places > 0 && figures + 1 + places == length && digits < POWERS[8].into();
        is_all.then_some(Self { negative, digits: digits as u32, places: places as u32 })
    }

    #[inline]
    pub(crate) fn value(self) -> f64 {
        // Both numbers are exact, so the quotient is rounded correctly.
        let size = f64::from(self.digits) / f64::from(POWERS[self.places as usize]);
        f64::from_bits(size.to_bits() | u64::from(self.negative) << 63)
    }
}

/// The value and number of the digits that some bytes start with, up to eight, all taken at once.
#[inline]
fn leading_digits(bytes: &[u8]) -> (u64, usize) {
    let short = || bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
    let word = bytes.first_chunk().map_or_else(short, |eight| u64::from_le_bytes(*eight));
    let values = word ^ (ONES * u64::from(b'0'));
    let above_nine = (values.wrapping_add(ONES * (0x80 - 10)) | values) & (ONES * 0x80);
    let count = above_nine.trailing_zeros() / 8;
    // Each product joins neighbours: digits into pairs, then fours, then all.
    let digits = values.unbounded_shl(64 - 8 * count);
    let pairs = digits.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32, count as usize)
}

/// The value of a cell whose spelling says no more than that: a finite number with a point, or a
/// whole one that is exact and has nothing in front.
#[inline]
pub(crate) fn long(cell: &[u8]) -> Option<f64> {
    let (x, length) = fast_float2::parse_partial::<f64, _>(cell).ok()?;
    let digits = cell.strip_prefix(b"-").unwrap_or(cell);
    let is_whole =
        || x.abs() < INEXACT && digits[0] != b'0' && digits.iter().all(u8::is_ascii_digit);
    let has_point = || cell.iter().find(|&&byte| byte == b'.').is_some();
    (length == cell.len() && x.is_finite() && (has_point() || is_whole())).then_some(x)
}
