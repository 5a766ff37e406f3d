//! Files to typed columns, encoders fitted on training rows, and seeded splits.
//!
//! A [`Table`] keeps cells as they were written, and the [`Encoder`] or [`Target`] that reads a
//! column decides what they mean. A column therefore encodes as it did in training, whatever it
//! looks like in a later file.
//!
//! ```
//! use ravine_data::{Column, EncodeOptions, Encoder, Source, Table};
//!
//! let mass = Column::numbers("mass", vec![3.0, 5.0]);
//! let island = Column::text("island", [Some("Dream"), Some("Biscoe")]);
//! let source = Source::Table(Table::new("penguins", vec![mass, island])?);
//! let (encoder, _notes) = Encoder::fit(&source, &[0, 1], &EncodeOptions::default())?;
//!
//! let mut row = [0f32; 3];
//! encoder.encode_row(&[("island", "Dream".into()), ("mass", 6.0.into())], &mut row)?;
//! assert_eq!(row, [2.0, 0.0, 1.0]);
//! # Ok::<(), ravine_data::Error>(())
//! ```

#![forbid(unsafe_code)]

mod arrays;
mod cells;
mod column;
mod copies;
mod date;
mod decimal;
mod encoder;
mod error;
#[cfg(feature = "images")]
mod folder;
#[cfg(any(feature = "images", feature = "parquet", feature = "xlsx"))]
mod guard;
mod leak;
mod levels;
mod moments;
mod names;
mod number;
mod numbered;
mod parallel;
#[cfg(feature = "read")]
mod read;
mod shared;
#[cfg(feature = "parquet")]
mod single;
mod source;
mod sparse;
mod split;
mod table;
mod target;
mod typing;
mod value;

pub use arrays::Arrays;
pub use column::Column;
pub use date::Order;
pub use encoder::{Decision, EncodeOptions, Encoder, Kind, Real};
pub use error::{Error, Result};
#[cfg(feature = "read")]
pub use read::{ReadOptions, read, read_labels, read_libsvm};
pub use shared::{Numbers, Shared};
pub use source::{Images, Source};
pub use sparse::SparseRows;
pub use table::Table;
pub use target::{Target, Task};
pub use value::Value;

// The rest is for Ravine's own crates.
#[cfg(feature = "images")]
#[doc(hidden)]
pub use folder::ImageFolder;
#[cfg(feature = "read")]
#[doc(hidden)]
pub use read::{
    Blocks, Labelled, MAX_BYTES, MnistFolder, Parts, Room, Wanted, read_bytes, read_labelled,
};
#[doc(hidden)]
pub use {
    copies::Copies,
    encoder::Habits,
    leak::{Leak, find_leak},
    names::nearest,
    parallel::with_threads,
    split::{Split, folds, split},
    target::{MAX_CLASSES, Strangers, Targets, labelled_rows, row_weights},
};
