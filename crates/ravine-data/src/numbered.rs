//! The two ways in which arrays of images come with their classes.

use crate::{Column, Table};

impl Table {
    /// Whether it is one column with every whole number from 0 to its largest, and no other value.
    pub fn numbers_classes(&self) -> bool {
        let [column] = self.columns() else { return false };
        let mut is_seen = vec![false; self.rows() / 2];
        let mut mark = |row| {
            let number = column.number(row).ok()?.filter(|x| *x >= 0.0 && x.fract() == 0.0)?;
            is_seen.get_mut(number as usize).map(|is_seen| *is_seen = true)
        };
        (0..self.rows()).all(|row| mark(row).is_some()) && is_seen.is_sorted_by(|a, b| a >= b)
    }

    /// The position of each row's one 1, as a column `name`, if all its other cells are 0.
    pub fn one_hot_classes(&self, name: &str) -> Option<Self> {
        let class = |row| {
            let cells = (0u32..).zip(self.columns()).map(|(at, column)| (at, column.number(row)));
            let mut set = cells.filter(|(_, cell)| *cell != Ok(Some(0.0)));
            let (class, cell) = set.next()?;
            (cell == Ok(Some(1.0)) && set.next().is_none()).then_some(class.into())
        };
        let classes = (0..self.rows()).map(class).collect::<Option<_>>()?;
        let mut table = Self::new(self.source(), vec![Column::numbers(name, classes)]).ok()?;
        table.holds_classes = true;
        (self.columns().len() > 1).then_some(table)
    }
}
