//! An array's elements, read in one pass into the memory where they stay.

use std::io::{self, Read};

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use memmap2::MmapMut;
use npyz::half::f16;
use npyz::{DType, Endianness, NpyFile, NpyHeader, Order, TypeChar};

use crate::{Numbers, Shared};

/// So many bytes are read at once, and are still in the cache when an archive sums them.
const CHUNK: usize = 256 << 10;

pub(super) enum Elements {
    Bytes(Shared<u8>),
    Numbers(Numbers),
    Text(Vec<String>),
}

impl Elements {
    /// Reads what follows a checked `header`, unless its type is not real or text. They come row by
    /// row, or else `by_column`: one position of the last axis after another.
    pub fn read(
        header: &NpyHeader,
        mut from: impl Read,
        by_column: bool,
    ) -> io::Result<Option<Self>> {
        let DType::Plain(dtype) = header.dtype() else { return Ok(None) };
        let (kind, width) = (dtype.type_char(), dtype.size_field() as usize);
        let moves = Move::needed(header, by_column);
        let letter = match (kind, width) {
            (TypeChar::UnicodeStr | TypeChar::ByteStr, _) => {
                let text: Vec<String> = NpyFile::with_header(header.clone(), from).into_vec()?;
                let moved = moves.iter().fold(text, |text, step| {
                    let mut moved = vec![String::new(); text.len()];
                    step.apply(&text, &mut moved);
                    moved
                });
                return Ok(Some(Self::Text(moved)));
            }
            (TypeChar::Bool, 1) | (TypeChar::Uint, 1 | 2 | 4 | 8) => 'u',
            (TypeChar::Int, 1 | 2 | 4 | 8) => 'i',
            (TypeChar::Float, 2 | 4 | 8) => 'f',
            _ => return Ok(None),
        };
        let mut bytes = zeros(header.len() as usize * width)?;
        let is_swapped = (dtype.endianness() == Endianness::Big) != cfg!(target_endian = "big");
        for chunk in bytes.chunks_mut(CHUNK) {
            from.read_exact(chunk)?;
            if is_swapped {
                chunk.chunks_exact_mut(width).for_each(<[u8]>::reverse);
            }
        }
        for step in &moves {
            bytes = match width {
                1 => step.of_bytes::<u8>(&bytes),
                2 => step.of_bytes::<u16>(&bytes),
                4 => step.of_bytes::<u32>(&bytes),
                _ => step.of_bytes::<u64>(&bytes),
            }?;
        }
        Ok(match (kind, width) {
            (TypeChar::Uint, 1) => Shared::lent(bytes).map(Self::Bytes),
            (TypeChar::Float, 2) => {
                let widened = cast_slice(&bytes).iter().map(|&bits| f16::from_bits(bits).to_f32());
                Some(Self::Numbers(Numbers::F32(widened.collect())))
            }
            _ => Numbers::lent(&format!("{letter}{width}"), bytes).map(Self::Numbers),
        })
    }

    /// Themselves, unless they are text.
    pub fn numbers(&self) -> Option<Numbers> {
        match self {
            Self::Bytes(bytes) => Some(Numbers::U8(bytes.clone())),
            Self::Numbers(numbers) => Some(numbers.clone()),
            Self::Text(_) => None,
        }
    }
}

/// Memory that is aligned for any number, and is taken only as it is written.
fn zeros(length: usize) -> io::Result<MmapMut> {
    let memory = MmapMut::map_anon(length)?;
    // With small pages, their faults take longer than reading does. It is only a hint.
    #[cfg(target_os = "linux")]
    memory.advise(memmap2::Advice::HugePage).ok();
    Ok(memory)
}

/// Transposes each of the row-major matrices of this shape that lie one after another.
struct Move([usize; 2]);

impl Move {
    /// Those that take an array from the order of its file to the one that is wanted.
    fn needed(header: &NpyHeader, by_column: bool) -> Vec<Self> {
        let shape: Vec<usize> = header.shape().iter().map(|&length| length as usize).collect();
        let before = |axis: usize| shape[..axis].iter().product();
        let (last, mut moves) = (shape.len() - 1, Vec::new());
        match header.order() {
            Order::C if by_column => moves.push(Self([before(last), shape[last]])),
            Order::C => {}
            // In Fortran's order, each position of an axis holds all the earlier axes.
            Order::Fortran => {
                let axes = 1..shape.len() - usize::from(by_column);
                moves.extend(axes.map(|axis| Self([shape[axis], before(axis)])));
            }
        }
        moves.retain(|Self(shape)| !shape.contains(&1));
        moves
    }

    fn of_bytes<T: Pod>(&self, bytes: &[u8]) -> io::Result<MmapMut> {
        let mut moved = zeros(bytes.len())?;
        self.apply::<T>(cast_slice(bytes), cast_slice_mut(&mut moved));
        Ok(moved)
    }

    fn apply<T: Clone>(&self, from: &[T], to: &mut [T]) {
        /// So many rows stay in the cache while each column is taken from them.
        const TILE: usize = 64;
        let Self([rows, columns]) = *self;
        for (from, to) in from.chunks(rows * columns).zip(to.chunks_mut(rows * columns)) {
            for (first, tile) in (0..).step_by(TILE).zip(from.chunks(TILE * columns)) {
                for column in 0..columns {
                    let cells = to[column * rows + first..].iter_mut();
                    cells
                        .zip(tile.chunks(columns))
                        .for_each(|(to, row)| to.clone_from(&row[column]));
                }
            }
        }
    }
}
