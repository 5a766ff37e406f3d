//! The curves of a run, and the signal in its layers.

use maud::{Markup, html};

use super::axis::Scale::{Count, Linear, Log};
use super::chart::{Chart, Mark, numbered};
use super::grid;
use crate::{Diagnosis, Epoch, Layer, Step};

/// The most layers whose signal is drawn through time.
const MOST_LINES: usize = 6;

pub fn learning(diagnosis: &Diagnosis) -> Option<Markup> {
    let by_epoch = |title| Chart::new(title, "epoch", [Count, Linear]);
    let of = |value: fn(&Epoch) -> f64| numbered(diagnosis.epochs.iter().map(value));
    let valid = of(|it| it.valid_loss.unwrap_or(f64::NAN)).filter(|it| !it[1].is_nan());
    let loss = by_epoch("Loss")
        .with("training", Mark::Line, of(|epoch| epoch.loss))
        .with("validation", Mark::Line, valid)
        .rule("kept", Mark::Upright, diagnosis.best_epoch.map(|epoch| epoch as f64))
        .rule("", Mark::Level, diagnosis.baseline);
    let steps = |title, value: fn(&Step) -> f64| {
        let points = numbered(diagnosis.steps.iter().map(value));
        Chart::new(title, "step", [Count, Linear]).with("", Mark::Line, points)
    };
    let rate = by_epoch("Learning rate").with("", Mark::Line, of(|epoch| epoch.rate));
    let norm = by_epoch("Mean gradient norm").with("", Mark::Line, of(|it| it.gradient_norm));
    let first = [
        steps("Loss in the first steps", |step| step.loss),
        steps("Gradient norm in the first steps", |step| step.gradient_norm),
    ];
    let caption = diagnosis.baseline.map_or("", |_| "The level line is a constant guess.");
    let loss = loss.suited().draw(caption);
    let others = [rate, norm].into_iter().chain(first).map(|chart| chart.suited().draw(""));
    grid([loss.filter(|_| !diagnosis.epochs.is_empty())].into_iter().chain(others))
}

pub fn layers(diagnosis: &Diagnosis) -> Option<Markup> {
    let (first, last) = (&diagnosis.first_layers, &diagnosis.layers);
    let signals =
        |layers: &[Layer]| numbered(layers.iter().map(|it| it.signal).collect::<Vec<_>>());
    let by_layer =
        Chart::new("Gradient norm by layer", "layer; the last is the output", [Count, Log])
            .with("final weights", Mark::Line, signals(last))
            .with("first weights", Mark::Line, signals(first));
    let caption = "The norm of a row's gradient by each layer's outputs. A steady slope means that \
                   it vanishes or explodes; where it is zero, no point is drawn.";

    let mut by_step = Chart::new("Gradient norm by time step", "step", [Count, Log]);
    for (layers, when) in [(last, "final"), (first, "first")] {
        let shown = layers.iter().filter(|layer| layer.has_weights && !layer.by_step.is_empty());
        for layer in shown.take(MOST_LINES / 2) {
            let name = format!("{}, {when} weights", layer.name);
            by_step = by_step.with(&name, Mark::Line, numbered(layer.by_step.iter().copied()));
        }
    }
    let by_layer = by_layer.draw(caption).filter(|_| first.len().max(last.len()) > 1);
    grid([by_layer, by_step.draw(""), dead_units(if last.is_empty() { first } else { last })])
}

fn dead_units(layers: &[Layer]) -> Option<Markup> {
    let rows: Vec<_> = (1..).zip(layers).filter_map(|(at, it)| Some((at, it, it.units?))).collect();
    (!rows.is_empty()).then(|| {
        html! {
            figure {
                h3 { "Dead units" }
                .scroll { table.units {
                    @for (number, layer, units) in rows {
                        tr {
                            td { (number) " " (layer.name) }
                            td { progress max=(units.count) value=(units.dead) {} }
                            td { (units.dead) " of " (units.count) }
                        }
                    }
                } }
                figcaption { "Units with no slope on any row, or saturated on most. A few are normal." }
            }
        }
    })
}
