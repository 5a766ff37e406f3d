//! Data that is fed to plans, a few rows at a time.

use std::borrow::Cow;
use std::ops::Range;

use ravine_kernels::{Real, prefetch};

use crate::{Error, Result, Shape, Values, with_values};

/// A row-major array whose first axis counts rows. It owns its elements or borrows them.
#[derive(Clone, Debug)]
pub struct Array<'a> {
    shape: Shape,
    data: Data<'a>,
}

/// The elements of an [`Array`].
#[derive(Clone, Debug)]
pub enum Data<'a> {
    /// Numbers in single precision.
    F32(Cow<'a, [f32]>),
    /// Numbers in double precision.
    F64(Cow<'a, [f64]>),
    /// Indices, such as class labels.
    Indices(Cow<'a, [u32]>),
    /// Bytes, which become numbers times this factor only when their rows are gathered.
    Bytes(Cow<'a, [u8]>, f64),
}

/// A type that an [`Array`] can hold: `f32`, `f64` and `u8` for numbers, and `u32` for indices.
pub trait Element: Clone {
    /// Wraps a run of them.
    fn data(elements: Cow<'_, [Self]>) -> Data<'_>;
}

macro_rules! elements {
    ($($type:ty: |$elements:ident| $data:expr;)*) => {$(
        impl Element for $type {
            fn data($elements: Cow<'_, [Self]>) -> Data<'_> {
                $data
            }
        }
    )*};
}

elements! {
    f32: |elements| Data::F32(elements);
    f64: |elements| Data::F64(elements);
    u32: |elements| Data::Indices(elements);
    u8: |elements| Data::Bytes(elements, 1.0);
}

impl<'a> Array<'a> {
    /// An array of a `Vec` or a slice.
    pub fn new<T: Element + 'a>(
        shape: impl Into<Shape>,
        elements: impl Into<Cow<'a, [T]>>,
    ) -> Result<Self> {
        let (shape, elements) = (shape.into(), elements.into());
        if shape.is_empty() || shape.size() != elements.len() {
            return Err(Error::Input(format!(
                "{} elements do not make rows of shape {shape:?}",
                elements.len()
            )));
        }
        Ok(Self { shape, data: T::data(elements) })
    }

    /// An array of bytes that stand for themselves times `scale`.
    pub fn bytes(
        shape: impl Into<Shape>,
        bytes: impl Into<Cow<'a, [u8]>>,
        scale: f64,
    ) -> Result<Self> {
        let mut array = Self::new(shape, bytes)?;
        if let Data::Bytes(_, factor) = &mut array.data {
            *factor = scale;
        }
        Ok(array)
    }

    /// The same array, without a copy.
    pub fn borrowed(&self) -> Array<'_> {
        let data = match &self.data {
            Data::F32(elements) => Data::F32(elements[..].into()),
            Data::F64(elements) => Data::F64(elements[..].into()),
            Data::Indices(elements) => Data::Indices(elements[..].into()),
            Data::Bytes(elements, scale) => Data::Bytes(elements[..].into(), *scale),
        };
        Array { shape: self.shape, data }
    }

    /// Its shape, rows first.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// How many rows it has.
    pub fn rows(&self) -> usize {
        self.shape[0]
    }

    /// Its elements.
    pub fn data(&self) -> &Data<'a> {
        &self.data
    }

    /// Copies these rows, in this order, to the start of `to`.
    ///
    /// # Panics
    /// If a row is out of range.
    #[doc(hidden)]
    pub fn gather(&self, rows: &[u32], to: &mut Values) {
        with_values!(to, |to| self.copy_rows(rows, 0, to.chunks_exact_mut(self.width())));
    }

    /// Cuts `to` into equal parts, one for each run of rows, and fills each with its rows and then
    /// zeros.
    ///
    /// # Panics
    /// If a run is out of range or too long.
    #[doc(hidden)]
    pub fn gather_padded(
        &self,
        runs: impl ExactSizeIterator<Item = Range<usize>>,
        to: &mut Values,
    ) {
        let each = to.len() / runs.len();
        with_values!(to, |to| for (run, part) in runs.zip(to.chunks_exact_mut(each)) {
            let (filled, padding) = part.split_at_mut(run.len() * self.width());
            self.copy_rows(&[run.start as u32], 0, std::iter::once(filled));
            padding.fill(0.0);
        });
    }

    /// How many elements a row has.
    pub(crate) fn width(&self) -> usize {
        self.shape[1..].iter().product()
    }

    /// Fills each of `lines` from one of `rows`, starting at `column`.
    pub(crate) fn copy_rows<'to, T: Real>(
        &self,
        rows: &[u32],
        column: usize,
        lines: impl Iterator<Item = &'to mut [T]>,
    ) {
        let width = self.width();
        let start = |row: u32| row as usize * width + column;
        match &self.data {
            Data::F32(from) => copy(from, rows, start, lines, |x| T::from_f64(x.into())),
            Data::F64(from) => copy(from, rows, start, lines, T::from_f64),
            Data::Indices(from) => copy(from, rows, start, lines, T::from_index),
            Data::Bytes(from, scale) => {
                let scale = T::from_f64(*scale);
                copy(from, rows, start, lines, |byte| T::from(byte) * scale)
            }
        }
    }
}

fn copy<'to, E: Copy, T: Real>(
    from: &[E],
    rows: &[u32],
    start: impl Fn(u32) -> usize,
    lines: impl Iterator<Item = &'to mut [T]>,
    convert: impl Fn(E) -> T,
) {
    /// Shuffled rows are too short for the processor to see coming, so this much of each is asked
    /// for a few rows early.
    const EARLY_BYTES: usize = 4096;
    const CACHED_BYTES: usize = 256 << 10;
    for (index, (to, &row)) in lines.zip(rows).enumerate() {
        if let Some(&later) = rows.get(index + 3).filter(|_| size_of_val(from) > CACHED_BYTES) {
            let first = from.as_ptr().wrapping_add(start(later));
            let bytes = (0..EARLY_BYTES.min(to.len() * size_of::<E>())).step_by(64);
            bytes.for_each(|byte| prefetch(first.wrapping_byte_add(byte)));
        }
        let from = &from[start(row)..][..to.len()];
        to.iter_mut().zip(from).for_each(|(to, &from)| *to = convert(from));
    }
}
