//! What the parts of a file show of how it writes numbers and dates, so that all are read alike.

use super::Encoder;
use super::feature::Feature;
use crate::date::{depends_on_order, is_date, order_of};
use crate::number::{Evidence, Mark};
use crate::{Order, Result, Table};

/// So many of a column's words are tried before it is taken to hold no dates.
const FIRST_WORDS: usize = 20;

/// The decimal marks and the orders of day and month that some rows of a file have shown.
#[derive(Clone, Default)]
pub struct Habits {
    columns: Vec<(Evidence, Option<Order>)>,
    /// For each input of a model, how cells were read that nothing had settled.
    guesses: Vec<Option<Way>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Mark(Mark),
    Order(Order),
}

impl Habits {
    /// Adds what these rows show.
    pub fn learn(&mut self, table: &Table) {
        self.columns.resize(self.columns.len().max(table.columns.len()), Default::default());
        for ((evidence, order), column) in self.columns.iter_mut().zip(&table.columns) {
            evidence.add(column.evidence);
            if order.is_none() && column.words().take(FIRST_WORDS).any(|it| is_date(it.trim())) {
                *order = order_of(column);
            }
        }
    }

    /// Has some rows read in the light of all that were learnt.
    pub fn apply(&self, table: &mut Table) {
        for (column, &(evidence, order)) in table.columns.iter_mut().zip(&self.columns) {
            column.evidence.add(evidence);
            column.order = order;
        }
        table.choose_marks();
    }

    /// Whether an encoder must guess how to read some cell of the next part, to which they have been
    /// applied. It is an error if this part shows that an earlier guess was wrong.
    pub fn guess(&mut self, table: &Table, encoder: &Encoder) -> Result<bool> {
        let (readers, mut guesses) = (encoder.schema(table.source())?.readers(table)?, false);
        self.guesses.resize(readers.len(), None);
        for (reader, earlier) in readers.iter().zip(&mut self.guesses) {
            let column = reader.column;
            let (way, is_open, fix) = match (reader.feature, column.order) {
                (Feature::Number { .. }, _) => {
                    let fix = "save the numbers without thousands separators, and with a point";
                    (Way::Mark(column.mark), column.evidence.is_open(), fix)
                }
                (&Feature::Date { order: Some(trained), .. }, shown) => {
                    let is_open = shown.is_none() && depends_on_order(column);
                    (Way::Order(shown.unwrap_or(trained)), is_open, "write dates like 2024-01-31")
                }
                _ => continue,
            };
            if earlier.is_some_and(|earlier| earlier != way) {
                let cause = "the rows from here show that earlier cells, which can be read in two \
                             ways, were read wrongly; give a file rather than a pipe, or";
                return Err(table.cell_error(column, 0, format!("{cause} {fix}")));
            }
            *earlier = earlier.or(is_open.then_some(way));
            guesses |= is_open;
        }
        Ok(guesses)
    }
}
