//! An SVM's certificate, its margins, and the search over C and gamma.

use maud::{Markup, html};

use super::answers::shaded;
use super::axis::Scale::Linear;
use super::chart::{Chart, Mark};
use super::grid;
use crate::{Machine, SearchPoint, figure};

const BINS: usize = 30;

pub fn panels(machine: &Machine) -> Markup {
    let certificate = html! {
        figure {
            h3 { "Certificate" }
            table { @for (name, value) in &machine.certificate { tr { td { (name) } td { (value) } } } }
            figcaption { "The optimum lies between the dual and the primal objective." }
        }
    };
    let figures = grid([Some(certificate), margins(&machine.margins), search(&machine.search)]);
    html! { @if let Some(figures) = figures { (figures) } }
}

fn margins(margins: &[f64]) -> Option<Markup> {
    let low = margins.iter().copied().reduce(f64::min)?.min(0.0);
    let width = (margins.iter().copied().fold(1.5, f64::max) - low) / BINS as f64;
    let mut counts = [0.0; BINS];
    margins.iter().for_each(|it| counts[(((it - low) / width) as usize).min(BINS - 1)] += 1.0);
    let edge = |bin: usize| low + width * bin as f64;
    let bars = (0..BINS).flat_map(|bin| [[edge(bin), counts[bin]], [edge(bin + 1), counts[bin]]]);
    Chart::new("Margins", "decision value towards the true class", [Linear, Linear])
        .with("training rows", Mark::Bars, bars)
        .rule("boundary", Mark::Upright, Some(0.0))
        .rule("margin", Mark::Upright, Some(1.0))
        .draw("Rows up to the margin are support vectors, and those below the boundary are wrong.")
}

fn search(points: &[SearchPoint]) -> Option<Markup> {
    let (best, worst) = (points.first()?, points.last()?);
    let distinct = |of: fn(&SearchPoint) -> f64| {
        let mut values: Vec<f64> = points.iter().map(of).collect();
        values.sort_by(f64::total_cmp);
        values.dedup();
        values
    };
    let gamma_of = |point: &SearchPoint| point.gamma.unwrap_or(0.0);
    let (cs, gammas) = (distinct(|point| point.c), distinct(gamma_of));
    let merit =
        |error: f64| ((worst.error - error) / (worst.error - best.error).max(1e-300)).powi(8);
    Some(html! {
        figure.wide {
            h3 { "The search" }
            .scroll { table.heat {
                tr { th { @if best.gamma.is_some() { "gamma ╲ " } "C" } @for &c in &cs { th { (figure(c)) } } }
                @for &gamma in &gammas {
                    tr {
                        th { @if best.gamma.is_some() { (figure(gamma)) } }
                        @for &c in &cs {
                            @match points.iter().find(|it| it.c == c && gamma_of(it) == gamma) {
                                Some(point) => (shaded(&figure(point.error), merit(point.error))),
                                None => td {},
                            }
                        }
                    }
                }
            } }
            figcaption { "Cross-validated error; the deepest shade is the least. Blank points were not tried." }
        }
    })
}
