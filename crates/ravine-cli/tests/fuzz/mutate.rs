//! Random changes to a case.

use std::io::{Cursor, Read, Write};
use std::ops::Range;

use rand::{RngExt, SeedableRng};
use ravine::graph::Random;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

/// The edges of each type of number, and of our limits.
pub const NUMBERS: &str = "0 -0 1 -1 2 3 0.5 17 255 256 1001 65535 65536 100001 268435457 2147483647 \
    2147483648 4294967295 4294967296 9007199254740993 9223372036854775807 9223372036854775808 \
    18446744073709551615 18446744073709551616 1e-320 1e-45 3e38 4e38 1e155 1e308 -1e308 1e999 nan inf";
const INTEGERS: [u64; 10] =
    [0, 1, 0x7f, 0xff, 0x7fff, 0xffff, 0x7fff_ffff, 0xffff_ffff, u64::MAX >> 1, u64::MAX];
/// Punctuation, and characters that change their length with their case or form.
const MARKS: &str = "\n\r\t \"',;|:.-+()=#%\\/\0\u{a0}\u{feff}\u{301}\u{2212}İßé٣𝟙";

pub struct Mutator {
    random: Random,
    seeds: Vec<Vec<u8>>,
    words: Vec<String>,
    numbers: Vec<&'static str>,
}

impl Mutator {
    pub fn new(seed: u64, seeds: &[Vec<u8>], words: &str) -> Self {
        let words = words.split_whitespace().map(String::from);
        Self {
            random: Random::seed_from_u64(seed),
            seeds: seeds.to_vec(),
            words: words.chain(MARKS.chars().map(String::from)).collect(),
            numbers: NUMBERS.split(' ').collect(),
        }
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.random.random_range(0..count.max(1))
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }

    pub fn number(&mut self) -> &'static str {
        let index = self.below(self.numbers.len());
        self.numbers[index]
    }

    /// A case with a few changes, most often one.
    pub fn bytes(&mut self, case: &[u8]) -> Vec<u8> {
        let mut case = case.to_vec();
        loop {
            let (span, new) = self.change(&case);
            case.splice(span, new);
            if self.one_in(2) {
                return case;
            }
        }
    }

    /// The same, but mostly inside one file of a zip archive, or behind a PNG's checksums.
    pub fn packed(&mut self, case: &[u8]) -> Vec<u8> {
        match case {
            _ if self.one_in(5) => self.bytes(case),
            [b'P', b'K', ..] => self.in_archive(case).unwrap_or_else(|_| self.bytes(case)),
            [0x89, b'P', b'N', b'G', ..] => with_png_checksums(self.bytes(case)),
            _ => self.bytes(case),
        }
    }

    fn in_archive(&mut self, case: &[u8]) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
        let mut archive = ZipArchive::new(Cursor::new(case))?;
        let (mut copy, chosen) =
            (ZipWriter::new(Cursor::new(Vec::new())), self.below(archive.len()));
        let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        for index in 0..archive.len() {
            let (mut entry, mut bytes) = (archive.by_index(index)?, Vec::new());
            entry.read_to_end(&mut bytes)?;
            copy.start_file(entry.name()?, stored)?;
            copy.write_all(&if index == chosen { self.bytes(&bytes) } else { bytes })?;
        }
        Ok(copy.finish()?.into_inner())
    }

    /// A stretch of the case, and what to put there.
    fn change(&mut self, case: &[u8]) -> (Range<usize>, Vec<u8>) {
        // Headers and footers hold the most structure.
        let at = match self.below(6) {
            0 => self.below(case.len().min(64)),
            1 => case.len() - self.below(case.len().min(256)),
            _ => self.below(case.len() + 1),
        };
        let (span, end) = (self.span(case, at), |length| case.len().min(at + length));
        let word = self.below(self.words.len());
        match self.below(12) {
            0 => (span, Vec::new()),
            1 => (at..at, self.words[word].clone().into()),
            2 | 3 => (span, self.words[word].clone().into()),
            4 | 5 => {
                let digit = (at..case.len()).find(|&at| case[at].is_ascii_digit()).unwrap_or(at);
                let is_part = |byte: u8| byte.is_ascii_digit() || byte == b'.';
                (around(case, digit, is_part), self.number().into())
            }
            6 | 7 => {
                let index = self.below(self.seeds.len());
                let (other, length) = (self.seeds[index].clone(), self.seeds[index].len());
                let from = self.below(length);
                (if self.one_in(2) { span } else { at..at }, other[self.span(&other, from)].into())
            }
            8 => {
                let times = *self.pick(&[2, 2, 2, 3, 20, 2000]);
                (span.clone(), case[span].repeat(times).into_iter().take(1 << 15).collect())
            }
            9 => {
                let width = *self.pick(&[1, 2, 4, 8]);
                let mut bytes = self.pick(&INTEGERS).to_le_bytes()[..width].to_vec();
                if self.one_in(2) {
                    bytes.reverse();
                }
                (at..end(width), bytes)
            }
            10 if self.one_in(4) => (at..case.len(), Vec::new()),
            _ => (at..end(1), vec![case.get(at).unwrap_or(&0) ^ (1 << self.below(8))]),
        }
    }

    /// The word, cell or line at a place, or a few bytes from there.
    fn span(&mut self, case: &[u8], at: usize) -> Range<usize> {
        match self.below(4) {
            0 => around(case, at, |byte| byte.is_ascii_alphanumeric()),
            1 => around(case, at, |byte| !b",;\t\n :".contains(&byte)),
            2 => {
                let line = around(case, at, |byte| byte != b'\n');
                line.start..case.len().min(line.end + 1)
            }
            _ => at..case.len().min(at + 1 + self.below(8)),
        }
    }
}

fn around(case: &[u8], at: usize, is_part: impl Fn(u8) -> bool) -> Range<usize> {
    let before = case[..at].iter().rev().take_while(|&&byte| is_part(byte)).count();
    at - before..at + case[at..].iter().take_while(|&&byte| is_part(byte)).count()
}

fn with_png_checksums(mut png: Vec<u8>) -> Vec<u8> {
    let mut rest = png.get_mut(8..).unwrap_or_default();
    while let Some((length, chunk)) = rest.split_first_chunk_mut()
        && let Some((body, after)) =
            chunk.split_at_mut_checked(4 + u32::from_be_bytes(*length) as usize)
        && let Some((checksum, after)) = after.split_first_chunk_mut()
    {
        (*checksum, rest) = (crc32fast::hash(body).to_be_bytes(), after);
    }
    png
}
