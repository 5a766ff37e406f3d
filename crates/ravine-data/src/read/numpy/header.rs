//! The header of an `.npy` file.

use npyz::NpyHeader;

use crate::source::size;
use crate::{Error, Result};

/// NumPy's own limit.
const MAX_HEADER: usize = 10_000;
/// Every header that is read lies within so many bytes.
pub(super) const START: u64 = 12 + u16::MAX as u64;

/// The header at the `start` of a file of this `length`, and its own length. The bytes after it
/// are as many as it says.
pub(in crate::read) fn header(
    name: &str,
    start: &[u8],
    length: usize,
) -> Result<(NpyHeader, usize)> {
    let mut bytes = start;
    let refuse = |cause: String| Error::new(name, cause);
    let text = bytes.iter().skip(10).take(MAX_HEADER).take_while(|&&byte| byte != b'\n');
    // A plain array's header has one pair of braces and one of parentheses.
    if text.clone().count() == MAX_HEADER || text.filter(|b| b"([{".contains(b)).count() > 2 {
        return Err(refuse("it holds records; save a plain array of numbers".into()));
    }
    // From version 2 a header's length has 32 bits, and the library sets that much aside.
    if let Some(&[2..=u8::MAX, _, _, _, high, highest]) = bytes.get(6..12)
        && [high, highest] != [0; 2]
    {
        return Err(refuse("its NumPy header is damaged or cut short".into()));
    }
    // The library multiplies the lengths with no check.
    if claimed_size(&bytes[..bytes.len().min(10 + MAX_HEADER)]).is_none() {
        return Err(refuse("its NumPy header gives a shape of over 2^64 values".into()));
    }
    let header = NpyHeader::from_reader(&mut bytes)
        .map_err(|_| refuse("its NumPy header is damaged or cut short".into()))?;
    let shape: Vec<usize> = header.shape().iter().map(|&length| length as usize).collect();
    let dtype = header.dtype();
    if dtype.uses_pickled_array() {
        let cause = "it holds pickled Python objects, which are not opened; save a plain array";
        return Err(refuse(cause.into()));
    }
    let count =
        size(&shape).ok_or_else(|| refuse(format!("it holds no rows: its shape is {shape:?}")))?;
    let width = dtype.num_bytes().unwrap_or(0);
    let own = start.len() - bytes.len();
    let found = length.saturating_sub(own);
    if width == 0 || count.checked_mul(width) != Some(found) {
        return Err(refuse(format!("its header gives shape {shape:?}, but {found} bytes follow")));
    }
    Ok((header, own))
}

/// The product of the lengths in a header's parentheses that are not 0, unless it overflows.
fn claimed_size(header: &[u8]) -> Option<u64> {
    let header = header.get(10..).unwrap_or_default().split(|&byte| byte == b'\n').next()?;
    let shape = header.split(|byte| b"()".contains(byte)).nth(1).unwrap_or_default();
    let numbers = shape.split(|byte| !byte.is_ascii_digit()).flat_map(str::from_utf8);
    numbers
        .flat_map(str::parse::<u64>)
        .try_fold(1, |size: u64, length| size.checked_mul(length.max(1)))
}
