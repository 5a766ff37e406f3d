//! Reading a file of text whole.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::failure::{Failure, Outcome};

/// The text of a file or a pipe, unless it is over the limit.
pub fn read(path: &Path, most_mib: u64) -> Outcome<String> {
    let text = || {
        let (file, mut text, most) = (File::open(path)?, String::new(), most_mib << 20);
        if file.metadata()?.len() > most
            || file.take(most + 1).read_to_string(&mut text)? as u64 > most
        {
            return Err(io::Error::other(format!("it is over the limit of {most_mib} MiB")));
        }
        Ok(text)
    };
    text().map_err(|why| Failure::Run(format!("{}: {why}", path.display())))
}
