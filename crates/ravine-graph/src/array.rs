//! Data that is fed to plans, a few rows at a time.

use std::borrow::Cow;

use ravine_kernels::Real;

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
    pub fn gather(&self, rows: &[u32], to: &mut Values) {
        let width = self.shape[1..].iter().product();
        with_values!(to, |to| match &self.data {
            Data::F32(from) => gather(from, rows, width, to, |x| Real::from_f64(x.into())),
            Data::F64(from) => gather(from, rows, width, to, Real::from_f64),
            Data::Indices(from) => gather(from, rows, width, to, Real::from_index),
            Data::Bytes(from, scale) => gather_bytes(from, rows, width, to, *scale),
        });
    }
}

fn gather_bytes<T: Real>(from: &[u8], rows: &[u32], width: usize, to: &mut [T], scale: f64) {
    let scale = T::from_f64(scale);
    gather(from, rows, width, to, |byte| T::from(byte) * scale);
}

fn gather<E: Copy, T>(
    from: &[E],
    rows: &[u32],
    width: usize,
    to: &mut [T],
    convert: impl Fn(E) -> T,
) {
    for (to, &row) in to.chunks_exact_mut(width).zip(rows) {
        let from = &from[row as usize * width..][..width];
        to.iter_mut().zip(from).for_each(|(to, &from)| *to = convert(from));
    }
}
