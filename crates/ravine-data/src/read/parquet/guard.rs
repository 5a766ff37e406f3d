//! What a damaged file makes the library do, as errors that name the file.

use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::ParquetError;

pub(super) use crate::guard::Failure;
use crate::guard::without_panic;
use crate::{Error, Result};

pub(super) fn guarded<T>(name: &str, work: impl FnOnce() -> Result<T, Failure>) -> Result<T> {
    without_panic(work).map_err(|why| {
        let foreign = |why| Error::new(name, format!("it cannot be read as Parquet ({why})"));
        why.downcast().map_or_else(foreign, |own| *own)
    })
}

/// A column's pages, of which none may claim a dictionary that it cannot hold: the library would
/// allocate that before it read any.
pub(super) struct CheckedPages(pub Box<dyn PageReader>);

impl PageReader for CheckedPages {
    fn get_next_page(&mut self) -> parquet::errors::Result<Option<Page>> {
        match self.0.get_next_page()? {
            Some(Page::DictionaryPage { buf, num_values, .. })
                if num_values as usize > buf.len() =>
            {
                Err(ParquetError::General("a dictionary claims more values than it has".into()))
            }
            page => Ok(page),
        }
    }

    fn peek_next_page(&mut self) -> parquet::errors::Result<Option<PageMetadata>> {
        self.0.peek_next_page()
    }

    fn skip_next_page(&mut self) -> parquet::errors::Result<()> {
        self.0.skip_next_page()
    }
}

impl Iterator for CheckedPages {
    type Item = parquet::errors::Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}
