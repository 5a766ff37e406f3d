//! MNIST's IDX format: two zero bytes, a type code, the number of dimensions, each dimension as a
//! big-endian `u32`, and then the values, row-major.

use crate::source::size;
use crate::{Column, Error, Images, Result, Source, Table};

pub(super) const LABEL: &str = "label";
const UNSIGNED_BYTES: u8 = 0x08;

pub(super) fn parse(name: &str, mut bytes: Vec<u8>) -> Result<Source> {
    let fail = |cause: &str| Err(Error::new(name, cause));
    let rank = match bytes[..] {
        [0, 0, UNSIGNED_BYTES, rank @ 1..=4, ..] => usize::from(rank),
        [0, 0, 0x09..=0x0e, ..] => return fail("only IDX files of unsigned bytes can be read"),
        _ => return fail("it is neither CSV text nor an IDX file of 1 to 4 dimensions"),
    };
    let start = 4 + 4 * rank;
    let Some(header) = bytes.get(4..start) else { return fail("its IDX header is cut short") };
    let mut shape: Vec<_> =
        header.as_chunks().0.iter().map(|&length| u32::from_be_bytes(length) as usize).collect();
    let found = bytes.len() - start;
    if shape.contains(&0) {
        return fail(&format!("it holds no values: its IDX header gives the shape {shape:?}"));
    }
    if size(&shape) != Some(found) {
        return fail(&format!(
            "its IDX header gives the shape {shape:?}, but {found} bytes follow"
        ));
    }
    bytes.drain(..start);
    shape.remove(0);
    if shape.is_empty() {
        let labels = Column::numbers(LABEL, bytes.into_iter().map(f64::from).collect());
        let mut table = Table::new(name, vec![labels])?;
        table.holds_classes = true;
        return Ok(Source::Table(table));
    }
    bytes.shrink_to_fit();
    Ok(Source::Images(Images { source: name.into(), shape, pixels: bytes.into() }))
}
