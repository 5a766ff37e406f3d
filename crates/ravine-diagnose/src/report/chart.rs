//! Charts as inline SVG. Colours come from the style sheet, so they follow the reader's theme.

use maud::{Markup, html};

use super::axis::{Axis, Scale};

const SIZE: [f64; 2] = [420.0, 230.0];
/// The plot's left and right, and its bottom and top.
const ACROSS: [f64; 2] = [50.0, 412.0];
const UP: [f64; 2] = [192.0, 8.0];
/// A longer line is thinned to the highest and lowest points of so many stretches.
const STRETCHES: usize = 300;
const COLOURS: usize = 8;

/// How a series is drawn.
#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Line,
    Dashes,
    Dots,
    /// From each point to the next at its height, so points come in pairs.
    Bars,
    /// An upright line at the first point's `x`.
    Upright,
    /// A level line at the first point's `y`.
    Level,
}

struct Series {
    name: String,
    mark: Mark,
    points: Vec<[f64; 2]>,
}

pub struct Chart {
    title: String,
    x_name: &'static str,
    scales: [Scale; 2],
    series: Vec<Series>,
}

impl Chart {
    pub fn new(title: impl Into<String>, x_name: &'static str, scales: [Scale; 2]) -> Self {
        Self { title: title.into(), x_name, scales, series: Vec::new() }
    }

    /// Adds a series, unless it is empty. One without a name has no entry in the legend.
    pub fn with(
        mut self,
        name: &str,
        mark: Mark,
        points: impl IntoIterator<Item = [f64; 2]>,
    ) -> Self {
        let points: Vec<_> = points.into_iter().collect();
        self.series.extend((!points.is_empty()).then(|| Series {
            name: name.into(),
            mark,
            points,
        }));
        self
    }

    /// Adds a line across the plot at `value`, if there is one.
    pub fn rule(self, name: &str, mark: Mark, value: Option<f64>) -> Self {
        let point = |at| if mark == Mark::Upright { [at, f64::NAN] } else { [f64::NAN, at] };
        self.with(name, mark, value.map(point))
    }

    /// Makes the upright axis logarithmic if the values call for it.
    pub fn suited(mut self) -> Self {
        self.scales[1] = Scale::suiting(self.values(1));
        self
    }

    fn values(&self, axis: usize) -> impl Iterator<Item = f64> {
        self.series.iter().flat_map(move |series| series.points.iter().map(move |it| it[axis]))
    }

    /// The figure, unless there is nothing to show.
    pub fn draw(&self, caption: &str) -> Option<Markup> {
        let x = Axis::new(self.scales[0], self.values(0), ACROSS)?;
        let has_bars = self.series.iter().any(|series| series.mark == Mark::Bars);
        let y = Axis::new(self.scales[1], self.values(1).chain(has_bars.then_some(0.0)), UP)?;
        let class = |at: usize, mark| match mark {
            Mark::Level => "level".into(),
            _ => format!("c{}", at % COLOURS),
        };
        Some(html! {
            figure {
                h3 { (self.title) }
                p.legend {
                    @for (at, series) in self.series.iter().enumerate() {
                        @if !series.name.is_empty() {
                            span class=(class(at, series.mark)) { (series.name) }
                        }
                    }
                }
                svg viewBox=(format!("0 0 {} {}", SIZE[0], SIZE[1])) role="img" aria-label=(self.title) {
                    @for (pixel, label) in y.ticks() {
                        line.tick x1=(ACROSS[0]) x2=(ACROSS[1]) y1=(pixel) y2=(pixel) {}
                        text x=(ACROSS[0] - 6.0) y=(pixel + 4.0) text-anchor="end" { (label) }
                    }
                    @for (pixel, label) in x.ticks() {
                        line.tick x1=(pixel) x2=(pixel) y1=(UP[0]) y2=(UP[0] + 4.0) {}
                        text x=(pixel) y=(UP[0] + 17.0) text-anchor="middle" { (label) }
                    }
                    line.tick x1=(ACROSS[0]) x2=(ACROSS[1]) y1=(UP[0]) y2=(UP[0]) {}
                    text x=((ACROSS[0] + ACROSS[1]) / 2.0) y=(SIZE[1] - 4.0) text-anchor="middle" {
                        (self.x_name)
                    }
                    @for (at, series) in self.series.iter().enumerate() {
                        g class=(class(at, series.mark)) { (series.draw(&x, &y)) }
                    }
                }
                @if !caption.is_empty() { figcaption { (caption) } }
            }
        })
    }
}

impl Series {
    fn draw(&self, x: &Axis, y: &Axis) -> Markup {
        let place = |point: &[f64; 2]| Some([x.place(point[0])?, y.place(point[1])?]);
        let pixels: Vec<_> = self.points.iter().filter_map(place).collect();
        let ([first_x, first_y], floor) = (self.points[0], y.place(0.0).unwrap_or(UP[0]));
        let path = |points: &[[f64; 2]]| {
            points.iter().map(|[x, y]| format!("{x},{y}")).collect::<Vec<_>>().join(" ")
        };
        html! {
            @match self.mark {
                Mark::Upright => @if let Some(at) = x.place(first_x) {
                    polyline.dashes points=(path(&UP.map(|y| [at, y]))) {}
                },
                Mark::Level => @if let Some(at) = y.place(first_y) {
                    polyline.dashes points=(path(&ACROSS.map(|x| [x, at]))) {}
                },
                Mark::Bars => @for &[[left, top], [right, _]] in pixels.as_chunks::<2>().0 {
                    polygon points=(path(&[[left, floor], [left, top], [right, top], [right, floor]])) {}
                },
                Mark::Dots => @for [x, y] in &pixels { circle.faint cx=(x) cy=(y) r="2.2" {} },
                Mark::Dashes => polyline.dashes points=(path(&pixels)) {},
                Mark::Line => {
                    polyline points=(path(&thinned(&pixels))) {}
                    @if pixels.len() <= 16 { @for [x, y] in &pixels { circle cx=(x) cy=(y) r="2.5" {} } }
                },
            }
        }
    }
}

fn thinned(pixels: &[[f64; 2]]) -> Vec<[f64; 2]> {
    let mut kept = Vec::new();
    for stretch in pixels.chunks(pixels.len().div_ceil(STRETCHES).max(1)) {
        let by_height = |a: &&[f64; 2], b: &&[f64; 2]| a[1].total_cmp(&b[1]);
        let ends = [stretch.iter().min_by(by_height), stretch.iter().max_by(by_height)];
        let mut ends: Vec<[f64; 2]> = ends.into_iter().flatten().copied().collect();
        ends.sort_by(|a, b| a[0].total_cmp(&b[0]));
        kept.extend(ends);
    }
    kept.dedup();
    kept
}

/// Values as points that are numbered from 1.
pub fn numbered(values: impl IntoIterator<Item = f64>) -> impl Iterator<Item = [f64; 2]> {
    (1u32..).zip(values).map(|(number, value)| [number.into(), value])
}
