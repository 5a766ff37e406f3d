//! Draws an example's result as an SVG file, if a path is given on the command line.

use std::ops::Range;

use contour::ContourBuilder;
use plotters::prelude::*;

pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// A named run of points in the plane.
pub type Trail<'a> = (&'a str, &'a [Vec<f64>]);

/// A function of the plane, which is drawn by its level lines.
pub type Surface<'a> = &'a mut dyn ravine::prelude::Objective;

const COLOURS: [RGBColor; 3] = [RGBColor(213, 94, 0), RGBColor(0, 114, 178), RGBColor(0, 158, 115)];
const GRID: usize = 160;

/// Each axis has a name and a range. The coordinates are whole numbers, so the figure is large.
pub fn draw(axes: [(&str, Range<f64>); 2], surface: Option<Surface>, trails: &[Trail]) -> Outcome {
    let Some(path) = std::env::args().nth(1) else { return Ok(()) };
    let [(x_name, xs), (y_name, ys)] = axes;
    let sheet = SVGBackend::new(&path, (1600, 900)).into_drawing_area();
    sheet.fill(&WHITE)?;
    let font = ("sans-serif", 32);
    let mut chart = ChartBuilder::on(&sheet)
        .margin(30)
        .x_label_area_size(90)
        .y_label_area_size(120)
        .build_cartesian_2d(xs.clone(), ys.clone())?;
    chart.configure_mesh().disable_mesh().label_style(font).x_desc(x_name).y_desc(y_name).draw()?;

    for line in surface.map_or(Ok(Vec::new()), |surface| level_lines(surface, &xs, &ys))? {
        chart.draw_series(LineSeries::new(line, RGBColor(205, 205, 205).stroke_width(2)))?;
    }
    for ((name, points), colour) in trails.iter().zip(COLOURS) {
        let line =
            LineSeries::new(points.iter().map(|p| (p[0], p[1])), colour.filled().stroke_width(3));
        let sample = move |(x, y)| PathElement::new([(x, y), (x + 24, y)], colour.stroke_width(6));
        chart.draw_series(line.point_size(5))?.label(*name).legend(sample);
    }
    let mut legend = chart.configure_series_labels();
    legend
        .position(SeriesLabelPosition::UpperLeft)
        .background_style(WHITE)
        .label_font(font)
        .draw()?;
    Ok(sheet.present()?)
}

/// Lines at levels that divide the area evenly.
fn level_lines(
    surface: Surface,
    xs: &Range<f64>,
    ys: &Range<f64>,
) -> Outcome<Vec<Vec<(f64, f64)>>> {
    // The grid reaches beyond the axes, so that the lines close out of sight.
    let at = |range: &Range<f64>, cell: f64| {
        range.start + (range.end - range.start) * (cell - 2.0) / (GRID - 4) as f64
    };
    let value = |cell: usize| {
        let place = [at(xs, (cell % GRID) as f64 + 0.5), at(ys, (cell / GRID) as f64 + 0.5)];
        surface.evaluate(&place, &mut [0.0; 2])
    };
    let values: Vec<f64> = (0..GRID * GRID).map(value).collect::<Result<_, _>>()?;
    let mut sorted = values.clone();
    sorted.sort_by(f64::total_cmp);
    let levels: Vec<f64> =
        sorted.into_iter().skip(GRID * GRID / 50).step_by(GRID * GRID / 12).collect();

    let mut lines = Vec::new();
    for level in ContourBuilder::new(GRID, GRID, true).lines(&values, &levels)? {
        for ring in level.geometry() {
            let points: Vec<_> = ring.coords().map(|c| (at(xs, c.x), at(ys, c.y))).collect();
            let inside = points.split(|(x, y)| !(xs.contains(x) && ys.contains(y)));
            lines.extend(inside.filter(|part| part.len() > 1).map(Vec::from));
        }
    }
    Ok(lines)
}
