//! A feature at work on one column of a table.

use super::Real;
use super::feature::{Feature, Reading, scaled};
use crate::Column;
use crate::column::Memo;
use crate::date::{Order, order_of};

/// The most inputs of a cell that are remembered: enough for a date.
const FEW: usize = 8;

pub(super) struct Reader<'a> {
    pub(super) feature: &'a Feature,
    pub(super) column: &'a Column,
    /// The order that the column's own dates show.
    order: Option<Order>,
}

/// A reader with what one thread remembers of recurring cells.
pub(super) struct Writer<'a, T> {
    reader: &'a Reader<'a>,
    memory: Memory<'a, T>,
}

enum Memory<'a, T> {
    /// A date's sines take longer than reading it.
    Inputs(Memo<[T; FEW]>),
    Readings(Memo<Reading<'a>>),
}

impl<'a> Reader<'a> {
    pub(super) fn new(feature: &'a Feature, column: &'a Column) -> Self {
        let order = matches!(feature, Feature::Date { .. }).then(|| order_of(column)).flatten();
        Self { feature, column, order }
    }

    fn read(&self, row: usize) -> Result<Reading<'a>, String> {
        self.feature.read_cell(self.column, row, self.order)
    }

    /// The rows with a value that training did not have.
    pub(super) fn unseen(&self) -> impl Iterator<Item = usize> {
        let (column, mut memo) = (self.column, Memo::new(self.column));
        (0..column.rows())
            .filter(move |&row| memo.get(column, row, || self.read(row)) == Ok(Reading::Unseen))
    }

    pub(super) fn writer<T: Real>(&self) -> Writer<'_, T> {
        let memory = match self.feature {
            Feature::Date { .. } if self.feature.width() <= FEW => {
                Memory::Inputs(Memo::new(self.column))
            }
            _ => Memory::Readings(Memo::new(self.column)),
        };
        Writer { reader: self, memory }
    }
}

impl<T: Real> Writer<'_, T> {
    /// Writes each row's cell into its zeroed inputs, or gives the first bad row and the cause.
    pub(super) fn write<'o>(
        &mut self,
        mut rows: impl Iterator<Item = (usize, &'o mut [T])>,
    ) -> Result<(), (usize, String)>
    where
        T: 'o,
    {
        let &Reader { feature, column, .. } = self.reader;
        let &Feature::Number { centre, scale, tame, .. } = feature else {
            return rows.try_for_each(|(row, out)| self.write_any(row, out));
        };
        for (row, out) in rows {
            match column.plain(row).and_then(|x| T::finite(scaled(x, centre, scale, tame))) {
                Some(input) => out[0] = input,
                None => self.write_any(row, out)?,
            }
        }
        Ok(())
    }

    #[inline]
    fn write_any(&mut self, row: usize, out: &mut [T]) -> Result<(), (usize, String)> {
        let Self { reader, memory } = self;
        let (feature, column, width) = (reader.feature, reader.column, out.len());
        let written = match memory {
            Memory::Readings(memo) => {
                let reading = memo.get(column, row, || reader.read(row));
                reading.and_then(|reading| feature.write(reading, out))
            }
            Memory::Inputs(memo) => {
                let inputs = memo.get(column, row, || {
                    let mut inputs = [T::default(); FEW];
                    feature.write(reader.read(row)?, &mut inputs[..width]).map(|()| inputs)
                });
                inputs.map(|inputs| out.copy_from_slice(&inputs[..width]))
            }
        };
        written.map_err(|cause| (row, cause))
    }
}
