//! Telling a file's format from its first bytes.

use super::input::Input;
use super::ucr::{self, Lead};
use super::{Wanted, libsvm, numpy, series};

#[derive(Clone, Copy)]
pub(super) enum Format {
    Npy,
    Npz,
    Ts,
    Ucr(Lead),
    Idx,
    #[cfg(feature = "parquet")]
    Parquet,
    #[cfg(feature = "xlsx")]
    Xlsx,
    Libsvm,
    Delimited,
    /// One that is well known but not read, and what to say of it.
    Foreign(&'static str),
}

impl Format {
    pub(super) fn of(input: &Input, wanted: Wanted) -> Self {
        match input.head[..] {
            _ if input.head.starts_with(numpy::MAGIC) => Self::Npy,
            _ if numpy::is_archive(&input.head) => Self::Npz,
            _ if let Some(cause) = foreign(&input.head) => Self::Foreign(cause),
            [0, 0, ..] => Self::Idx,
            #[cfg(feature = "parquet")]
            [b'P', b'A', b'R', b'1', 0x15, ..] => Self::Parquet,
            #[cfg(feature = "xlsx")]
            [b'P', b'K', 3, 4, ..] => Self::Xlsx,
            _ => Self::of_text(input, wanted),
        }
    }

    fn of_text(input: &Input, wanted: Wanted) -> Self {
        let opening = series::decoded(&input.head);
        let may_be_ucr = wanted.sequences || ucr::is_named(&input.name);
        match may_be_ucr.then(|| ucr::lead(&opening)).flatten() {
            _ if series::is_ts(&opening) => Self::Ts,
            Some(Lead::Class) => Self::Ucr(Lead::Class),
            Some(Lead::Step) if wanted.sequences && wanted.test => Self::Ucr(Lead::Step),
            _ if libsvm::looks_like(input.opening()) => Self::Libsvm,
            _ => Self::Delimited,
        }
    }
}

/// What to say of a file in a well-known format that is not read.
fn foreign(head: &[u8]) -> Option<&'static str> {
    Some(match head {
        [b'B', b'Z', b'h', b'1'..=b'9', b'1', b'A', b'Y', ..]
        | [0xfd, b'7', b'z', b'X', b'Z', ..]
        | [0x28, 0xb5, 0x2f, 0xfd, ..] => {
            "it is packed by bzip2, xz or Zstandard; unpack it, or use gzip"
        }
        [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            "it is an old or locked Excel workbook; save it as xlsx or CSV"
        }
        [b'{', b'"', ..] | [b'[', b'{', b'"', ..] => "it is JSON; save it as CSV or Parquet",
        _ => return None,
    })
}
