//! A file's bytes as a stream: unpacked, and held to the limits.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;

use crate::{Error, Result};

/// The size of the largest file, after decompression.
pub(super) const MAX_BYTES: u64 = 2 << 30;
/// How many times over packed data may grow, once it is past [`FREE_BYTES`].
const MAX_EXPANSION: u64 = 500;
const FREE_BYTES: u64 = 64 << 20;
/// How much of a file is looked at to tell its format.
const HEAD: u64 = 1 << 20;

/// An open file, whose start can be looked at before the rest is read.
pub(super) struct Input<'a> {
    /// What messages call it.
    pub(super) name: String,
    /// Its first bytes, unpacked.
    pub(super) head: Vec<u8>,
    /// The sheet that its path names, as in `book.xlsx#Sheet2`.
    pub(super) sheet: Option<String>,
    rest: Box<dyn Read + Send + 'a>,
}

impl<'a> Input<'a> {
    /// Opens a file, or standard input if the path is `-`.
    pub(super) fn open(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            return Self::new("standard input", io::stdin());
        }
        if let Some((book, sheet)) = path.to_str().and_then(|it| it.rsplit_once(".xlsx#"))
            && !path.exists()
        {
            let book = Self::open(Path::new(&format!("{book}.xlsx")))?;
            return Ok(Self { sheet: Some(sheet.into()), ..book });
        }
        let failed = |error| Error::new(path.display(), error);
        let file = File::open(path).map_err(failed)?;
        check_size(file.metadata().map_err(failed)?.len(), None).map_err(failed)?;
        Self::new(&path.display().to_string(), file)
    }

    pub(super) fn new(name: &str, reader: impl Read + Send + 'a) -> Result<Self> {
        let input = Self::with_head(name, Counted { reader, count: 0 })?;
        if !input.head.starts_with(&[0x1f, 0x8b]) {
            return Ok(input);
        }
        let packed = BufReader::new(Counted { reader: input.into_reader(), count: 0 });
        Self::with_head(name, Unpacked { decoder: MultiGzDecoder::new(packed), count: 0 })
    }

    fn with_head(name: &str, mut rest: impl Read + Send + 'a) -> Result<Self> {
        let mut head = Vec::new();
        rest.by_ref().take(HEAD).read_to_end(&mut head).map_err(|why| Error::new(name, why))?;
        Ok(Self { name: name.into(), head, sheet: None, rest: Box::new(rest) })
    }

    /// As much of its head as is text.
    pub(super) fn opening(&self) -> &str {
        self.head.utf8_chunks().next().map_or("", |chunk| chunk.valid())
    }

    pub(super) fn into_reader(self) -> impl Read + Send + 'a {
        Cursor::new(self.head).chain(self.rest)
    }

    /// The name, and all the bytes.
    pub(super) fn into_bytes(mut self) -> Result<(String, Vec<u8>)> {
        self.rest.read_to_end(&mut self.head).map_err(|why| Error::new(&self.name, why))?;
        Ok((self.name, self.head))
    }
}

/// Refuses data of this size, which came from so many `packed` bytes.
pub(super) fn check_size(size: u64, packed: Option<u64>) -> io::Result<()> {
    let cause = if size > FREE_BYTES && packed.is_some_and(|it| size / MAX_EXPANSION > it) {
        format!("it unpacks to over the limit of {MAX_EXPANSION} times its size")
    } else if size > MAX_BYTES {
        format!("it is over the limit of {} GiB", MAX_BYTES >> 30)
    } else {
        return Ok(());
    };
    Err(io::Error::other(cause))
}

/// A pipe has no size to check beforehand.
struct Counted<R> {
    reader: R,
    count: u64,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.reader.read(buffer)?;
        self.count += length as u64;
        check_size(self.count, None).map(|()| length)
    }
}

struct Unpacked<R> {
    decoder: MultiGzDecoder<BufReader<Counted<R>>>,
    count: u64,
}

impl<R: Read> Read for Unpacked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.decoder.read(buffer).map_err(|error| {
            io::Error::new(error.kind(), format!("its gzip data is damaged or cut short ({error})"))
        })?;
        self.count += length as u64;
        check_size(self.count, Some(self.decoder.get_ref().get_ref().count)).map(|()| length)
    }
}
