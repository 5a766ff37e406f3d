//! A file's bytes as a stream: unpacked, and held to the limits.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;

use super::stored::Stored;
use crate::{Error, Result};

/// The size of the largest file, after decompression.
pub const MAX_BYTES: u64 = 2 << 30;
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
    #[cfg(feature = "xlsx")]
    pub(super) sheet: Option<String>,
    /// The file in which its bytes lie just as they are read, if there is one.
    pub(super) file: Option<File>,
    /// The size of that file, or 0 for a pipe.
    size: u64,
    rest: Box<dyn Read + Send + 'a>,
}

impl<'a> Input<'a> {
    /// Opens a file, or standard input if the path is `-`.
    pub(super) fn open(path: &Path) -> Result<Self> {
        Self::open_any_size(path)?.limited()
    }

    /// The same, for a reader that will never hold all of it.
    pub(super) fn open_any_size(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            return Self::with_head("standard input", io::stdin())?.unpacked();
        }
        #[cfg(feature = "xlsx")]
        if let Some((book, sheet)) = path.to_str().and_then(|it| it.rsplit_once(".xlsx#"))
            && !path.exists()
        {
            let book = Self::open(Path::new(&format!("{book}.xlsx")))?;
            return Ok(Self { sheet: Some(sheet.into()), ..book });
        }
        let failed = |error| Error::new(path.display(), error);
        let file = File::open(path).map_err(failed)?;
        let about = file.metadata().map_err(failed)?;
        let plain = about.is_file().then(|| file.try_clone()).transpose().map_err(failed)?;
        let input = Self::with_head(&path.display().to_string(), file)?;
        Self { file: plain, size: about.len(), ..input }.unpacked()
    }

    pub(super) fn new(name: &str, reader: impl Read + Send + 'a) -> Result<Self> {
        Self::with_head(name, reader)?.unpacked()?.limited()
    }

    fn unpacked(self) -> Result<Self> {
        if !self.head.starts_with(&[0x1f, 0x8b]) {
            return Ok(self);
        }
        let (name, size) = (self.name.clone(), self.size);
        let packed =
            BufReader::new(Counted { reader: self.into_reader(), count: 0, check: |_| Ok(()) });
        let input =
            Self::with_head(&name, Unpacked { decoder: MultiGzDecoder::new(packed), count: 0 })?;
        Ok(Self { size, ..input })
    }

    /// Holds it to the limit on size.
    pub(super) fn limited(self) -> Result<Self> {
        let check = |size| check_size(size, None);
        check(self.size).map_err(|why| Error::new(&self.name, why))?;
        let rest = Box::new(Counted { reader: self.rest, count: self.head.len() as u64, check });
        Ok(Self { rest, ..self })
    }

    /// Bytes that are not packed, and may be any number.
    pub(super) fn with_head(name: &str, mut rest: impl Read + Send + 'a) -> Result<Self> {
        let mut head = Vec::new();
        rest.by_ref().take(HEAD).read_to_end(&mut head).map_err(|why| Error::new(name, why))?;
        Ok(Self {
            name: name.into(),
            head,
            #[cfg(feature = "xlsx")]
            sheet: None,
            file: None,
            size: 0,
            rest: Box::new(rest),
        })
    }

    /// As much of its head as is text.
    pub(super) fn opening(&self) -> &str {
        self.head.utf8_chunks().next().map_or("", |chunk| chunk.valid())
    }

    pub(super) fn into_reader(self) -> impl Read + Send + 'a {
        Cursor::new(self.head).chain(self.rest)
    }

    /// The name, and the bytes to be read in any order. Only those of a plain file stay on disk.
    pub(super) fn into_stored(self) -> Result<(String, Stored)> {
        match self.file {
            Some(file) => Ok((self.name, Stored::of_file(file, self.size))),
            None => self.into_bytes().map(|(name, bytes)| (name, Stored::of_bytes(bytes))),
        }
    }

    /// The name, and all the bytes.
    pub(super) fn into_bytes(mut self) -> Result<(String, Vec<u8>)> {
        self.head.reserve_exact((self.size as usize).saturating_sub(self.head.len()));
        self.rest.read_to_end(&mut self.head).map_err(|why| Error::new(&self.name, why))?;
        Ok((self.name, self.head))
    }
}

/// Refuses data of this size, which came from so many `packed` bytes.
pub(super) fn check_size(size: u64, packed: Option<u64>) -> io::Result<()> {
    packed.map_or(Ok(()), |packed| check_expansion(size, packed))?;
    let cause =
        || format!("it is over the limit of {} GiB for a file that is read whole", MAX_BYTES >> 30);
    if size > MAX_BYTES { Err(io::Error::other(cause())) } else { Ok(()) }
}

fn check_expansion(size: u64, packed: u64) -> io::Result<()> {
    let cause = || format!("it unpacks to over the limit of {MAX_EXPANSION} times its size");
    if size > FREE_BYTES && size / MAX_EXPANSION > packed {
        Err(io::Error::other(cause()))
    } else {
        Ok(())
    }
}

/// A pipe has no size to check beforehand.
struct Counted<R> {
    reader: R,
    count: u64,
    check: fn(u64) -> io::Result<()>,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.reader.read(buffer)?;
        self.count += length as u64;
        (self.check)(self.count).map(|()| length)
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
        check_expansion(self.count, self.decoder.get_ref().get_ref().count).map(|()| length)
    }
}
