//! Where the blocks of a text lie, and reading rows from them.

use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::path::Path;

use xxhash_rust::xxh3::Xxh3;

use super::Room;
use super::blocks::{Blocks, Look, Piece, Store, no_copy};
use super::text::{Cutter, line_end};
use crate::read::layout::Layout;
use crate::read::rows::{Block, Rows};
use crate::read::stored::Stored;
use crate::read::{ReadOptions, delimited};
use crate::{Error, Result, Source, Table};

pub(super) struct Text {
    name: String,
    layout: Layout,
    options: ReadOptions,
    file: Stored,
    /// Each block's bytes in the file, and its first line.
    places: Vec<(Range<u64>, u32)>,
    /// Whether its lines stand for the rows of another format.
    has_rows: bool,
}

impl Text {
    /// The text is copied unless it is known in which file it `lies`, and after how many bytes.
    pub fn blocks<E: From<Error>>(
        mut cutter: Cutter,
        lies: Option<(&Path, u64)>,
        options: &ReadOptions,
        room: Room,
        look: Look<E>,
    ) -> Result<Blocks, E> {
        let failed = |why| no_copy(&cutter.name, why);
        let file = lies.map_or_else(tempfile::tempfile, |(path, _)| File::open(path));
        let mut file = file.map_err(failed)?;
        let mut text = Self {
            file: Stored::of_file(file.try_clone().map_err(failed)?, 0),
            name: cutter.name.clone(),
            layout: cutter.layout.clone(),
            options: options.clone(),
            places: Vec::new(),
            has_rows: cutter.has_rows,
        };
        let (mut starts, mut hash) = (vec![0], Xxh3::new());
        let mut end = lies.map_or(0, |(_, start)| start + cutter.offset);
        while let blocks = cutter.take(room)?
            && !blocks.is_empty()
        {
            let first = text.places.len();
            for Block { bytes, line, .. } in &blocks {
                if lies.is_none() {
                    file.write_all(bytes).map_err(|why| no_copy(&text.name, why))?;
                }
                hash.update(bytes);
                text.places.push((end..end + bytes.len() as u64, *line));
                end += bytes.len() as u64;
            }
            let (part, before) = (text.parse(blocks)?, starts[first]);
            let lines = part.as_ref().map_or(&[][..], |table| &table.lines);
            let later = text.places[first + 1..].iter();
            let ends = later.map(|(_, next)| lines.partition_point(|line| line < next));
            starts.extend(ends.chain([lines.len()]).map(|rows| before + rows));
            if let Some(table) = part {
                text.layout.filled_width = table.columns().len();
                look(&Source::Table(table).into(), before)?;
            }
        }
        if starts.last() == Some(&0) {
            return Err(delimited::no_rows(&text.name).into());
        }
        text.file.length = end;
        Ok(Blocks {
            store: Store::Text(text.into()),
            starts,
            bytes: cutter.offset,
            hash: hash.digest(),
        })
    }

    pub fn read(&self, pieces: &[Piece]) -> Result<Table> {
        let mut blocks = Vec::new();
        for pieces in pieces.chunk_by(|a, b| a.block == b.block) {
            let block = self.block(pieces[0].block)?;
            match pieces {
                [only] if only.rows.len() == only.of => blocks.push(block),
                _ => blocks.extend(self.cut(&block, pieces)?),
            }
        }
        let rows = pieces.iter().map(|piece| piece.rows.len()).sum();
        self.parse(blocks)?.filter(|table| table.rows() == rows).ok_or_else(|| self.changed())
    }

    fn block(&self, index: usize) -> Result<Block> {
        let (ref place, line) = self.places[index];
        let bytes = self.file.stretch(place.start, (place.end - place.start) as usize);
        let bytes = bytes.map_err(|why| Error::new(&self.name, why))?;
        Ok(Block { bytes, line, is_last: index + 1 == self.places.len() })
    }

    /// Pieces of one block, as blocks of their own. Only parsing it tells where its rows start.
    fn cut(&self, block: &Block, pieces: &[Piece]) -> Result<Vec<Block>> {
        let lines = Rows::of_blocks(&self.name, &self.layout, vec![block.clone()])?.lines;
        let text = str::from_utf8(&block.bytes).ok().filter(|_| lines.len() == pieces[0].of);
        let text = text.ok_or_else(|| self.changed())?;
        let next = |&at: &usize| (at < text.len()).then(|| line_end(text, at));
        let starts: Vec<usize> = std::iter::successors(Some(0), next).collect();
        let start = |row| {
            lines.get(row).map_or(text.len(), |line: &u32| starts[(line - block.line) as usize])
        };
        let cut = |Piece { rows, of, .. }: &Piece| Block {
            bytes: block.bytes[start(rows.start)..start(rows.end)].to_vec(),
            line: lines[rows.start],
            is_last: block.is_last && rows.end == *of,
        };
        Ok(pieces.iter().map(cut).collect())
    }

    fn changed(&self) -> Error {
        Error::new(&self.name, "it was changed while it was being read")
    }

    fn parse(&self, blocks: Vec<Block>) -> Result<Option<Table>> {
        let mut part = delimited::of_blocks(&self.name, &self.layout, blocks, &self.options)?;
        if let Some(table) = part.as_mut().filter(|_| self.has_rows) {
            table.number_rows(table.lines.clone());
        }
        Ok(part)
    }
}
