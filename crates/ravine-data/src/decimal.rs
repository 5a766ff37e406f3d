//! Plain numbers, straight from their bytes, eight digits at a time.

/// The longest number that is read, and the bytes that are looked at for it.
const LONGEST: usize = 24;
type Window = [u8; LONGEST + 8];
/// A byte of 1 in each place of a word.
const ONES: u64 = u64::MAX / 255;
const TENS: [u64; 9] = powers(10);
const FIVES: [u64; LONGEST] = powers(5);

const fn powers<const N: usize>(base: u64) -> [u64; N] {
    let (mut all, mut at) = ([1; N], 1);
    while at < N {
        (all[at], at) = (base * all[at - 1], at + 1);
    }
    all
}

/// `digits / 10^places`, as written with a point and with no needless zero in front.
#[derive(Clone, Copy)]
pub(crate) struct Decimal {
    pub(crate) negative: bool,
    pub(crate) digits: u64,
    pub(crate) places: u32,
}

impl Decimal {
    /// Reads the first `length` of some bytes. It is quickest if plenty of others follow.
    #[inline(always)]
    pub(crate) fn read(bytes: &[u8], length: usize) -> Option<Self> {
        if !(1..=LONGEST).contains(&length) || !(b'-'..=b'9').contains(&bytes[0]) {
            return None;
        }
        let copy;
        let window: &Window = match bytes.first_chunk() {
            Some(window) => window,
            None => {
                copy = padded(bytes);
                &copy
            }
        };
        let negative = window[0] == b'-';
        let start = usize::from(negative);
        let (digits, figures, places) = match length - start {
            ..=8 => short(window, start, length)?,
            _ => long(window, start, length)?,
        };
        let is_usual = (figures == 1) | ((figures > 1) & (window[start] != b'0'));
        is_usual.then_some(Self { negative, digits, places: places as u32 })
    }

    pub(crate) fn spelling(self) -> String {
        let (sign, places) = (if self.negative { "-" } else { "" }, self.places as usize);
        let mut text = format!("{sign}{:01$}", self.digits, places + 1);
        if places > 0 {
            text.insert(text.len() - places, '.');
        }
        text
    }

    /// The nearest `f64`, with ties to even.
    #[inline(always)]
    pub(crate) fn value(self) -> f64 {
        if self.digits == 0 {
            return signed(0.0, self.negative);
        }
        // A quotient of over 60 bits, the last of which tells of a remainder, rounds as the exact one.
        let fives = FIVES[self.places as usize];
        let (above, below) = (self.digits.leading_zeros(), fives.leading_zeros());
        let dividend = u128::from(self.digits << above) << 62;
        let quotient = (dividend / u128::from(fives << below)) as u64;
        let is_inexact = quotient.wrapping_mul(fives << below) != dividend as u64;
        let scale = f64::from_bits(u64::from(1023 + below - above - 62 - self.places) << 52);
        signed((quotient | u64::from(is_inexact)) as i64 as f64 * scale, self.negative)
    }
}

/// Signs come in no order, so this does not branch.
#[inline(always)]
pub(crate) fn signed(size: f64, negative: bool) -> f64 {
    f64::from_bits(size.to_bits() | u64::from(negative) << 63)
}

/// Some bytes, and then zeros.
#[cold]
pub(crate) fn padded<const N: usize>(bytes: &[u8]) -> [u8; N] {
    let mut all = [0; N];
    all[..bytes.len()].copy_from_slice(bytes);
    all
}

/// The digits of up to eight bytes, and how many are before and after the point.
#[inline(always)]
fn short(window: &Window, start: usize, end: usize) -> Option<(u64, usize, usize)> {
    let word = aligned(window, start, end - start);
    let point = above_nine(word) >> 7;
    if point == 0 {
        return Some((join(word), end - start, 0));
    }
    let places = point.leading_zeros() as usize / 8;
    let is_point = point.is_power_of_two() & (window[end - 1 - places] == b'.') & (places > 0);
    let (before, after) = (word & (point - 1), word & (point << 8).wrapping_neg());
    is_point.then_some((join(before << 8 | after), end - start - 1 - places, places))
}

/// The same for more bytes, unless the digits overflow.
#[inline(always)]
fn long(window: &Window, start: usize, end: usize) -> Option<(u64, usize, usize)> {
    let (mut digits, mut point) = (0u64, start);
    while point < end && window[point].is_ascii_digit() {
        digits = digits.checked_mul(10)?.checked_add((window[point] - b'0').into())?;
        point += 1;
    }
    if point == end {
        return Some((digits, end - start, 0));
    } else if window[point] != b'.' || point + 1 == end {
        return None;
    }
    // An `f64` prints with 15 to 17 digits. With the last taken apart, all those go the same way.
    let (mut at, last) = (point + 1, window[end - 1] ^ b'0');
    let mut others = u64::from(last > 9);
    let mut take = |at: usize, count: usize| {
        let word = aligned(window, at, count);
        others |= above_nine(word);
        digits = digits.checked_mul(TENS[count])?.checked_add(join(word))?;
        Some(at + count)
    };
    while end - 1 - at > 8 {
        at = take(at, 8)?;
    }
    take(at, end - 1 - at)?;
    let digits = digits.checked_mul(10)?.checked_add(last.into())?;
    (others == 0).then_some((digits, point - start, end - point - 1))
}

/// The values of up to eight digits, a byte each, after enough zeros to fill a word.
#[inline(always)]
fn aligned(window: &Window, start: usize, count: usize) -> u64 {
    let bytes = window[start..].first_chunk().expect("a window has room after its number");
    (u64::from_le_bytes(*bytes) ^ (ONES * 0x30)) << (32 - 4 * count) << (32 - 4 * count)
}

/// The top bit of the first byte that is no digit's value, and perhaps of later ones.
#[inline(always)]
fn above_nine(word: u64) -> u64 {
    (word.wrapping_add(ONES * (0x80 - 10)) | word) & (ONES * 0x80)
}

/// The number that eight digits make. Each product joins neighbours: into pairs, fours and then all.
#[inline(always)]
fn join(word: u64) -> u64 {
    let pairs = word.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

    use super::Decimal;

    fn read(text: &str) -> Option<u64> {
        Decimal::read(text.as_bytes(), text.len()).map(|decimal| decimal.value().to_bits())
    }

    #[test]
    fn values_equal_those_of_the_standard_parser_even_halfway_between_two() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        for _ in 0..100_000 {
            let (digits, places) =
                (rng.random::<u64>() >> rng.random_range(0..64), rng.random_range(1..21));
            let mut any = format!("{digits:0width$}", width = places + 1);
            any.insert(any.len() - places, '.');
            let whole = rng.random_range(1u64 << 52..1 << 53);
            let halves = [".5", ".499", ".501"].map(|end| format!("-{whole}{end}"));
            for text in halves.into_iter().chain([any, digits.to_string()]) {
                assert_eq!(read(&text), text.parse().ok().map(f64::to_bits), "{text}");
            }
        }
    }

    #[test]
    fn other_spellings_are_left_alone() {
        for text in ["", "-", "01", ".5", "5.", "1.2.3", "1e3", "1:2", "1é", "18446744073709551616"]
        {
            assert_eq!(read(text), None, "{text}");
        }
    }
}
