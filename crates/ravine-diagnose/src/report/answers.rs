//! Predictions beside the truth, and the columns that they were made from.

use maud::{Markup, html};

use super::axis::Scale::Linear;
use super::chart::{Chart, Mark};
use super::{grid, table};
use crate::{Answers, Column, figure};

/// With more classes than this, only the commonest mistakes are listed.
const MOST_CLASSES: usize = 26;
const MOST_MISTAKES: usize = 15;
const MOST_COLUMNS: usize = 200;

pub fn panel(answers: &Answers) -> Option<Markup> {
    let Answers { rows, classes, confusion, residuals } = answers;
    if classes.is_empty() {
        let chart = Chart::new(format!("Residuals on {rows} rows"), "prediction", [Linear, Linear])
            .with("truth less prediction", Mark::Dots, residuals.iter().copied())
            .rule("", Mark::Level, Some(0.0));
        return grid([chart.draw("")]);
    } else if classes.len() > MOST_CLASSES {
        return Some(
            html! { h3 { "The commonest mistakes on " (rows) " rows" } (mistakes(answers)) },
        );
    }
    Some(html! {
        h3 { "Confusion on " (rows) " rows" }
        .scroll { table.heat {
            tr { th { "true ╲ predicted" } @for class in classes { th { (class) } } }
            @for (class, counts) in classes.iter().zip(confusion) {
                @let total: f64 = counts.iter().sum();
                tr {
                    th { (class) }
                    @for &count in counts { (shaded(&amount(count), count / total.max(1e-300))) }
                }
            }
        } }
    })
}

/// A cell whose shade shows a share.
pub fn shaded(text: &str, share: f64) -> Markup {
    html! { td style=(format!("--share:{:.0}%", 55.0 * share.clamp(0.0, 1.0).sqrt())) { (text) } }
}

fn amount(weight: f64) -> String {
    if weight.fract() == 0.0 { weight.to_string() } else { figure(weight) }
}

fn mistakes(Answers { classes, confusion, .. }: &Answers) -> Markup {
    let mut cells = Vec::new();
    for (truth, counts) in classes.iter().zip(confusion) {
        let wrong = classes.iter().zip(counts).filter(|(guess, n)| *guess != truth && **n > 0.0);
        cells.extend(wrong.map(|(guess, &count)| (truth, guess, count)));
    }
    cells.sort_by(|a, b| b.2.total_cmp(&a.2));
    let mut rows = vec![["true", "predicted", "rows"].map(String::from).to_vec()];
    let listed = cells.into_iter().take(MOST_MISTAKES);
    rows.extend(listed.map(|(truth, guess, n)| vec![truth.clone(), guess.clone(), amount(n)]));
    table(&rows)
}

pub fn columns(columns: &[Column]) -> Option<Markup> {
    let mut rows = vec![["column", "read as", "inputs"].map(String::from).to_vec()];
    let listed = columns.iter().take(MOST_COLUMNS);
    rows.extend(listed.map(|it| vec![it.name.clone(), it.kind.clone(), it.inputs.to_string()]));
    let more = columns.len().saturating_sub(MOST_COLUMNS);
    let note = html! { @if more > 0 { p.note { "And " (more) " more." } } };
    (!columns.is_empty()).then(|| html! { (table(&rows)) (note) })
}
