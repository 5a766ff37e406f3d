//! As a network's loss falls, fewer and fewer of its Hessian's eigenvalues are negative.

mod figure;

use ravine::curvature::Survey;
use ravine::prelude::*;

fn main() -> figure::Outcome {
    let grid = (0..400).map(|cell| [cell / 20, cell % 20].map(|at| f64::from(at) / 9.5 - 1.0));
    let x: Vec<f64> = grid.clone().flatten().collect();
    let y: Vec<f64> = grid.map(|[a, b]| 2.0 * (3.0 * a).sin() * (2.0 * b).cos()).collect();
    let data = Dataset::new([Array::new([400, 2], x)?, Array::new([400, 1], y)?])?;

    let mut trails = [("seed 0", vec![]), ("seed 1", vec![]), ("seed 2", vec![])];
    for (seed, (name, trail)) in (0..).zip(&mut trails) {
        let mut params = Params::new(Dtype::F64, seed);
        let [first, second, last] = [(2, 10), (10, 10), (10, 1)]
            .map(|(inputs, outputs)| Dense::new(&mut params, "dense", inputs, outputs));
        let errors = |x, y: Tensor| last.apply(second.apply(first.apply(x).tanh()).tanh()) - y;
        let mut loss = NetworkLoss::of_residuals(&params, data.all(), errors);

        let mut search = Solver::lbfgs().start(&mut loss, &flatten(&params))?;
        let mut next = f64::INFINITY;
        while search.step(&mut loss, || true)?.is_none() && next > 1e-5 {
            let point = search.point();
            if point.value < next {
                let density = Survey::default().run(&mut *loss.hessian(&point.x)?)?.density;
                let share = 100.0 * density.share_below(-1e-3).value;
                println!("{name}: loss {:.1e}, {share:.0}% below -0.001", point.value);
                trail.push(vec![point.value.log10(), share]);
                next = 0.5 * point.value;
            }
        }
    }
    let axes = [("log10 of the loss", -5.2..0.2), ("% of eigenvalues below -0.001", 0.0..55.0)];
    figure::draw(axes, None, &trails.each_ref().map(|(name, trail)| (*name, &trail[..])))
}
