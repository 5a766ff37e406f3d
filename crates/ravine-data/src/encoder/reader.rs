//! A feature at work on one column of a table.

use super::Real;
use super::feature::{Feature, Reading, scaled};
use crate::Column;
use crate::column::Memo;
use crate::date::{Order, order_of};
use crate::moments::UNTAMED;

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
    memory: Memory<T>,
}

enum Memory<T> {
    /// All the inputs of a cell, if they are few.
    Inputs(Memo<[T; FEW]>),
    /// The one input that a cell of a category sets, if it is known.
    Level(Memo<Option<u32>>),
    Nothing,
}

impl<'a> Reader<'a> {
    pub(super) fn new(feature: &'a Feature, column: &'a Column) -> Self {
        let serials =
            column.serials.as_deref().filter(|_| matches!(feature, Feature::Number { .. }));
        let column = serials.unwrap_or(column);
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
            Feature::Category { .. } => Memory::Level(Memo::new(self.column)),
            feature if feature.width() <= FEW => Memory::Inputs(Memo::new(self.column)),
            _ => Memory::Nothing,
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
        let plain = column.plain();
        for (row, out) in rows {
            // Most numbers need no taming, and one comparison tells that.
            let input = plain.get(row).and_then(|x| match (x - centre) / scale {
                z if z.abs() <= UNTAMED => T::finite(z),
                _ => T::finite(scaled(x, centre, scale, tame)),
            });
            match input {
                Some(input) => out[0] = input,
                None => self.write_any(row, out)?,
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn write_any(&mut self, row: usize, out: &mut [T]) -> Result<(), (usize, String)> {
        let Self { reader, memory } = self;
        let (feature, column, width) = (reader.feature, reader.column, out.len());
        let written = match memory {
            Memory::Nothing => reader.read(row).and_then(|reading| feature.write(reading, out)),
            Memory::Level(memo) => {
                let level = memo.get(column, row, || {
                    feature.write(reader.read(row)?, out)?;
                    Ok(out.iter().position(|&it| it != T::default()).map(|level| level as u32))
                });
                level.map(|level| level.into_iter().for_each(|it| out[it as usize] = T::from(1.0)))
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
