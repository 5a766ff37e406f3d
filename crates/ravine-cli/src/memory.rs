//! `--memory`

use std::path::Path;

use ravine::{Data, LargeData, Settings, Training};

const UNITS: [(&str, f64); 6] = [
    ("mib", 1_048_576.0),
    ("gib", 1_073_741_824.0),
    ("mb", 1e6),
    ("gb", 1e9),
    ("m", 1e6),
    ("g", 1e9),
];

/// The data of a run.
pub enum Rows {
    Whole(Data),
    InBlocks(LargeData),
}

impl Rows {
    pub fn training<'a>(&'a self, settings: &'a Settings) -> Training<'a> {
        match self {
            Self::Whole(data) => Training::new(data, settings),
            Self::InBlocks(data) => Training::in_blocks(data, settings),
        }
    }
}

/// Reads a size such as `500MB` or `1.5GiB`.
pub fn bytes(text: &str) -> Result<usize, String> {
    let text = text.to_lowercase();
    let read = |(unit, size): &(&str, f64)| {
        Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? * size)
    };
    let size = UNITS.iter().find_map(read).filter(|size| (1e6..1e15).contains(size));
    size.map(|size| size as usize)
        .ok_or_else(|| "expected 1MB or more, such as 500MB or 4GB".into())
}

/// The memory for a file that is too large to be read whole.
pub fn needed_by(data: &Path) -> Option<usize> {
    data.metadata()
        .is_ok_and(|it| it.is_file() && it.len() > ravine::data::MAX_BYTES)
        .then_some(1_000_000_000)
}
