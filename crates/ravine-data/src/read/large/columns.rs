//! A Parquet file's rows, decoded once into a temporary file from which any block can be read.

use std::io::{BufWriter, Write};

use xxhash_rust::xxh3::Xxh3;

use super::blocks::{Blocks, Look, Piece, Store, no_copy};
use super::{BLOCK, Room};
use crate::read::parquet::{Gathered, Rows, Schema};
use crate::read::stored::Stored;
use crate::{Error, Result, Source, Table};

/// So many blocks are held as they were read, beside the table that they go into.
const AT_ONCE: usize = 64;

pub(super) struct Columns {
    schema: Schema,
    file: Stored,
    /// Block `b` has the bytes `places[b]..places[b + 1]`.
    places: Vec<u64>,
}

impl Columns {
    pub fn blocks<E: From<Error>>(mut rows: Rows, room: Room, look: Look<E>) -> Result<Blocks, E> {
        let (schema, mut hash) = (rows.schema.clone(), Xxh3::new());
        let failed = |why| no_copy(&schema.name, why);
        let file = tempfile::tempfile().map_err(failed)?;
        let mut copy = BufWriter::with_capacity(8 * BLOCK, file);
        let (mut starts, mut places, mut bytes) = (vec![0], vec![0], 0);
        while let Some(batch) = rows.next(room)? {
            for (block, count) in batch.blocks(&schema, BLOCK) {
                copy.write_all(&block).map_err(failed)?;
                hash.update(&block);
                bytes += block.len() as u64;
                places.push(bytes);
                starts.push(starts[starts.len() - 1] + count);
            }
            look(&Source::Table(batch.table(&schema)?).into(), batch.before)?;
        }
        let file = copy.into_inner().map_err(|error| failed(error.into_error()))?;
        let store = Store::Columns(Self { schema, file: Stored::of_file(file, bytes), places });
        Ok(Blocks { store, starts, bytes, hash: hash.digest() })
    }

    pub fn read(&self, pieces: &[Piece]) -> Result<Table> {
        let (name, mut all) = (&self.schema.name, Gathered::new(&self.schema));
        let read = |&Piece { block, ref rows, of }: &Piece| {
            let (start, end) = (self.places[block], self.places[block + 1]);
            let bytes = self.file.stretch(start, (end - start) as usize);
            Ok((bytes.map_err(|why| Error::new(name, why))?, rows.clone(), of))
        };
        for some in pieces.chunks(AT_ONCE) {
            let blocks = some.iter().map(read).collect::<Result<Vec<_>>>()?;
            let changed = || Error::new(name, "its copy was changed while it was being read");
            all.add_blocks(&blocks).ok_or_else(changed)?;
        }
        all.into_table()
    }
}
