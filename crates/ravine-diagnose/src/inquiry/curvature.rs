//! The probe of the loss around some weights.

use ravine_optim::curvature::{
    ConjugateGradients, Density, Eigenpair, Lanczos, Quadrature, Survey, best_step,
};
use ravine_optim::vector::{dot, moved};
use ravine_optim::{Error, Interruptible, Operator, Product, Result};

use super::{Landscape, Rule};
use crate::{Curvature, Eigenvalues, Slice};

/// About 80 products in all: two digits of each end, and the outline of the rest.
const SURVEY: Survey = Survey {
    lanczos: Lanczos { largest: 1, smallest: 1, tolerance: 1e-2, products: 36, seed: 0 },
    quadrature: Quadrature { probes: 2, depth: 16, seed: 0 },
    trace_probes: 8,
    exact_up_to: 100,
};
const NEWTON: ConjugateGradients =
    ConjugateGradients { products: 15, tolerance: 1e-3, radius: None };
/// The places on each slice, and the half decades that a histogram covers on each side of zero.
const PLACES: i32 = 12;
const BINS: i32 = 10;

pub(super) fn measure(mut land: Landscape, rule: Option<Rule>) -> Result<Curvature> {
    let mut gradient = vec![0.0; land.x.len()];
    let loss = land.objective.evaluate(&land.x, &mut gradient)?;
    let gradient_norm = dot(&gradient, &gradient).sqrt();
    if !(loss.is_finite() && gradient_norm.is_finite()) {
        return Err(Error::NotFinite);
    }
    let rate = rule.map_or(1.0, |rule| rule.rate);
    let divisor = |at: usize| land.divisors.as_ref().map_or(1.0, |all| all[at]);
    let step: Vec<f64> = (0..gradient.len()).map(|at| -rate * gradient[at] / divisor(at)).collect();

    let operator = land.objective.hessian(&land.x)?;
    let mut hessian = Interruptible { operator, keep_going: &mut land.keep_going };
    let spectrum = SURVEY.run(&mut hessian)?;
    let preconditioned = land.divisors.as_deref().map(|it| precondition(&mut hessian, it));
    // Divisors near zero can make the scaled products overflow, which costs only this part.
    let preconditioned = match preconditioned {
        Some(Err(Error::Interrupted)) => return Err(Error::Interrupted),
        other => other.and_then(Result::ok),
    };
    let bend = best_step(&mut hessian, &step)?.map_or(0.0, |it| it.curvature) * dot(&step, &step);
    drop(hessian);

    let operator = land.objective.gauss_newton(&land.x)?;
    let mut convex = Interruptible { operator, keep_going: &mut land.keep_going };
    let gradient_decrease = best_step(&mut convex, &gradient)?.map_or(0.0, |it| it.decrease);
    let newton_decrease = NEWTON.solve(&mut convex, &gradient)?.decrease();
    drop(convex);

    let (largest, smallest) = (&spectrum.largest[0], &spectrum.smallest[0]);
    let mut along = |pair: &Eigenpair| {
        // Far enough for the curvature to change the loss by half, but not out of sight.
        let reach = (loss.abs() / pair.value.abs()).sqrt().clamp(1e-12, 3.0);
        let reach = if reach.is_finite() { reach } else { 1.0 };
        slice(&mut land, &pair.vector, [-reach, reach], [dot(&gradient, &pair.vector), pair.value])
    };
    let (along_largest, along_smallest) = (along(largest)?, along(smallest)?);
    let along_step = slice(&mut land, &step, [-1.0, 3.0], [dot(&gradient, &step), bend])?;

    let sampling = spectrum.sampling.filter(|it| it.std_error.is_finite());
    let is_comparable = |rule: &Rule| !rule.is_adaptive || preconditioned.is_some();
    Ok(Curvature {
        loss,
        gradient_norm,
        hessian: Eigenvalues {
            sampling: sampling.map(|it| (it.rows, it.std_error)),
            ..eigenvalues(largest, smallest, &spectrum.density)
        },
        limit: rule.filter(is_comparable).and_then(|rule| Some(rule.stability? / rule.rate)),
        preconditioned,
        trace: [spectrum.trace.value, spectrum.trace.std_error],
        gradient_decrease: Some(gradient_decrease).filter(|it| it.is_finite()),
        newton_decrease: if newton_decrease.is_finite() { newton_decrease } else { 0.0 },
        along_step,
        along_largest,
        along_smallest,
    })
}

fn precondition(hessian: &mut dyn Operator, divisors: &[f64]) -> Result<Eigenvalues> {
    let factors: Vec<f64> = divisors.iter().map(|divisor| divisor.sqrt().recip()).collect();
    let mut scaled = Product(factors.len(), |v, product| {
        let v: Vec<f64> = v.iter().zip(&factors).map(|(v, factor)| v * factor).collect();
        hessian.apply(&v, product)?;
        product.iter_mut().zip(&factors).for_each(|(entry, factor)| *entry *= factor);
        Ok(())
    });
    let ends = Lanczos { products: 16, ..SURVEY.lanczos }.run(&mut scaled)?;
    let density = Quadrature { depth: 12, ..SURVEY.quadrature }.run(&mut scaled)?;
    Ok(eigenvalues(&ends.largest[0], &ends.smallest[0], &density))
}

fn eigenvalues(largest: &Eigenpair, smallest: &Eigenpair, density: &Density) -> Eigenvalues {
    let farthest = largest.value.abs().max(smallest.value.abs()).max(1e-30);
    let top = (2.0 * farthest.log10()).floor() as i32 + 1;
    let sizes = (top - BINS..=top).map(|half| 10f64.powf(f64::from(half) / 2.0));
    let edges: Vec<f64> = sizes.clone().rev().map(|size| -size).chain(sizes).collect();
    let below = |edge| density.share_below(edge).value;
    let bins = edges.windows(2).map(|it| [it[0], it[1], below(it[1]) - below(it[0])]).collect();
    let converged = [largest.converged, smallest.converged];
    Eigenvalues {
        largest: largest.value,
        smallest: smallest.value,
        converged,
        sampling: None,
        bins,
    }
}

fn slice(
    land: &mut Landscape,
    direction: &[f64],
    [from, to]: [f64; 2],
    derivatives: [f64; 2],
) -> Result<Slice> {
    if !derivatives.iter().all(|it| it.is_finite()) {
        return Ok(Slice::default());
    }
    let (mut points, mut unused) = (Vec::new(), vec![0.0; direction.len()]);
    for place in 0..=PLACES {
        if !(land.keep_going)() {
            return Err(Error::Interrupted);
        }
        let distance = from + (to - from) * f64::from(place) / f64::from(PLACES);
        let loss = land.objective.evaluate(&moved(&land.x, distance, direction), &mut unused)?;
        points.extend(loss.is_finite().then_some([distance, loss]));
    }
    Ok(Slice { points, derivatives })
}
