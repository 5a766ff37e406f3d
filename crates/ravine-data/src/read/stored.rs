//! A file's bytes, for formats that are not read from start to end.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, PoisonError};

trait Medium: Read + Seek + Send {}
impl<T: Read + Seek + Send> Medium for T {}

/// A place in some bytes, on disk or in memory. Clones move apart, on any threads.
#[derive(Clone)]
pub(super) struct Stored {
    medium: Arc<Mutex<dyn Medium>>,
    pub length: u64,
    place: u64,
}

impl Stored {
    pub fn of_file(file: File, length: u64) -> Self {
        Self { medium: Arc::new(Mutex::new(file)), length, place: 0 }
    }

    pub fn of_bytes(bytes: Vec<u8>) -> Self {
        Self {
            length: bytes.len() as u64,
            medium: Arc::new(Mutex::new(Cursor::new(bytes))),
            place: 0,
        }
    }

    /// So many bytes from `start`. No memory is taken for more than there are.
    pub fn stretch(&self, start: u64, length: usize) -> io::Result<Vec<u8>> {
        if length as u64 > self.length.saturating_sub(start) {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let mut bytes = vec![0; length];
        Self { place: start, ..self.clone() }.read_exact(&mut bytes).map(|()| bytes)
    }
}

impl Read for Stored {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut medium = self.medium.lock().unwrap_or_else(PoisonError::into_inner);
        medium.seek(SeekFrom::Start(self.place))?;
        medium.read(buffer).inspect(|&length| self.place += length as u64)
    }
}

impl Seek for Stored {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let place = match to {
            SeekFrom::Start(place) => Some(place),
            SeekFrom::End(by) => self.length.checked_add_signed(by),
            SeekFrom::Current(by) => self.place.checked_add_signed(by),
        };
        self.place = place.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.place)
    }
}
