//! The Hessian's spectrum, and the loss along some lines.

use maud::{Markup, html};

use super::axis::Scale::{Linear, Log, Signed};
use super::chart::{Chart, Mark};
use super::grid;
use crate::{Curvature, Eigenvalues, Slice, figure};

pub fn panels(curvature: &Curvature) -> Markup {
    let Curvature { hessian, preconditioned, limit, trace: [trace, error], .. } = curvature;
    let own_limit = limit.filter(|_| preconditioned.is_none());
    let trace = format!(" The trace is {} ± {}.", figure(*trace), figure(*error));
    let scaled = " This is the Hessian as the optimiser sees it, with each weight's step scaled.";
    let step = "steps at the highest rate, without momentum";
    let figures = grid([
        spectrum("The Hessian's eigenvalues", hessian, own_limit, &trace),
        preconditioned
            .as_ref()
            .and_then(|it| spectrum("After preconditioning", it, *limit, scaled)),
        slice("Loss along the step", step, &curvature.along_step),
        slice("Loss along the top eigenvector", "distance", &curvature.along_largest),
        slice("Loss along the lowest eigenvector", "distance", &curvature.along_smallest),
    ]);
    html! { @if let Some(figures) = figures { (figures) } }
}

fn spectrum(title: &str, values: &Eigenvalues, limit: Option<f64>, more: &str) -> Option<Markup> {
    let unit = values.bins.iter().map(|bin| bin[1].abs()).fold(f64::INFINITY, f64::min);
    let filled = values.bins.iter().filter(|bin| bin[2] > 1e-9);
    let bars = filled.flat_map(|&[low, high, share]| [[low, share], [high, share]]);
    let caveat = |at: usize| if values.converged[at] { "" } else { " (not converged)" };
    let sampling =
        values.sampling.map(|(rows, error)| format!(" ± {} on {rows} rows", figure(error)));
    let mut caption = format!(
        "The share of eigenvalues in each bin. The largest is {}{}{}, and the smallest {}{}.{more}",
        figure(values.largest),
        sampling.unwrap_or_default(),
        caveat(0),
        figure(values.smallest),
        caveat(1),
    );
    if let Some(limit) = limit.map(figure) {
        caption += &format!(
            " At its highest rate the optimiser is stable up to a curvature of {limit}; healthy \
             runs often sit near that limit."
        );
    }
    Chart::new(title, "eigenvalue", [Signed(unit), Log])
        .with("", Mark::Bars, bars)
        .rule("stability limit", Mark::Upright, limit)
        .rule("largest", Mark::Upright, Some(values.largest))
        .draw(&caption)
}

fn slice(title: &str, x_name: &'static str, slice: &Slice) -> Option<Markup> {
    let (points, [slope, bend]) = (&slice.points, slice.derivatives);
    let centre = points.iter().min_by(|a, b| a[0].abs().total_cmp(&b[0].abs()))?[1];
    let (from, to) = (points.first()?[0], points.last()?[0]);
    // The model may leave the picture, but must not squash the loss itself.
    let losses = || points.iter().map(|point| point[1]);
    let (low, high) = (losses().fold(f64::MAX, f64::min), losses().fold(f64::MIN, f64::max));
    let places = (0..=48).map(|at| from + (to - from) * f64::from(at) / 48.0);
    let model = places.map(|t| [t, centre + slope * t + 0.5 * bend * t * t]);
    let model = model.filter(|it| (low - 0.3 * (high - low)..=2.0 * high - low).contains(&it[1]));
    Chart::new(title, x_name, [Linear, Linear])
        .with("measured", Mark::Line, points.iter().copied())
        .with("quadratic model", Mark::Dashes, model)
        .draw("")
}
