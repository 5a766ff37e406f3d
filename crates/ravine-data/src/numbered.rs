//! What a table of bare numbers may stand for: the classes of images, or series.

use crate::typing::numbers_in;
use crate::{Column, Table};

/// The shortest series in the UCR archive have so many steps.
const FEWEST_STEPS: usize = 15;

impl Table {
    /// Whether it is named and laid out like a file of the UCR archive, whatever the name's case:
    /// no header, a column of recurring whole numbers, and then many of measurements.
    #[doc(hidden)]
    pub fn looks_like_series(&self) -> bool {
        let (name, [classes, steps @ ..]) = (self.source().to_lowercase(), self.columns()) else {
            return false;
        };
        let is_whole = |column| numbers_in(column, 0..self.rows()).all(|x| x.fract() == 0.0);
        let is_named = |end| name.trim_end_matches(".gz").ends_with(end);
        (is_named("_train.tsv") || is_named("_test.tsv"))
            && !self.has_header()
            && steps.len() >= FEWEST_STEPS
            && is_whole(classes)
            && 2 * classes.first_rows().count() <= self.rows()
            && !steps.iter().any(is_whole)
    }

    /// Whether it is one column with every whole number from 0 to its largest, and no other value.
    #[doc(hidden)]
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
    #[doc(hidden)]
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
