//! The page about several runs from one start.

use maud::html;

use super::axis::Scale::{Count, Linear};
use super::chart::{Chart, Mark};
use super::{code, grid, page, section, table};

/// The most curves in a chart, which is as many as there are colours.
const MOST_CURVES: usize = 8;

/// Runs that are compared.
pub struct Race<'a> {
    /// What it is called.
    pub title: &'a str,
    /// A sentence on how they are ranked.
    pub summary: &'a str,
    /// A header, and then a row for each run.
    pub table: &'a [Vec<String>],
    /// What the curves show.
    pub measure: &'a str,
    /// The runs, the best first.
    pub entrants: &'a [Entrant],
    /// What repeats it.
    pub command: &'a str,
}

/// One run of a [`Race`].
pub struct Entrant {
    /// What sets it apart.
    pub name: String,
    /// The steps, the seconds and the measure, after each epoch.
    pub curve: Vec<[f64; 3]>,
}

impl Race<'_> {
    /// The whole page.
    pub fn html(&self) -> String {
        let by = |axis: usize, name, scale| {
            let chart = Chart::new(format!("{} by {name}", self.measure), name, [scale, Linear]);
            let chart = self.entrants.iter().take(MOST_CURVES).fold(chart, |chart, it| {
                chart.with(&it.name, Mark::Line, it.curve.iter().map(|at| [at[axis], at[2]]))
            });
            chart.suited().draw("")
        };
        let body = html! {
            (section("Ranking", Some(table(self.table))))
            (section("Curves", grid([by(0, "step", Count), by(1, "second", Linear)])))
            (section("To repeat the race", Some(code(self.command))))
        };
        page(self.title, self.summary, body)
    }
}
