//! The eigenvalues at both ends of a spectrum.

use rand::SeedableRng;
use ravine_graph::Random;
use ravine_linalg::Matrix;

use super::krylov::Krylov;
use super::{Eigenpair, FEWEST_PRODUCTS, multiply, noise, size_of};
use crate::vector::{add_to, dot, norm};
use crate::{Error, Operator, Result};

/// Lanczos's method, with full reorthogonalisation and thick restarts. It stores about 50 vectors
/// however many products it makes.
///
/// One run can miss a copy of a repeated eigenvalue. So where several are wanted at an end, it
/// runs again beside those that it has found, until that brings nothing new.
///
/// Wu and Simon, *Thick-restart Lanczos method for large symmetric eigenvalue problems*, 2000.
///
/// ```
/// use ravine_optim::Product;
/// use ravine_optim::curvature::Lanczos;
///
/// let mut diagonal = Product(100, |v, product| {
///     (0..100).for_each(|i| product[i] = (i as f64 - 10.0) * v[i]);
///     Ok(())
/// });
/// let ends = Lanczos::default().run(&mut diagonal)?;
/// assert_eq!(format!("{} to {}", ends.smallest[0], ends.largest[0]), "-10 to 89");
/// # Ok::<(), ravine_optim::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lanczos {
    /// How many of the largest eigenvalues to find.
    pub largest: usize,
    /// How many of the smallest, which are the most negative.
    pub smallest: usize,
    /// The residual that is allowed, as a share of the eigenvalue. The value's own error is
    /// usually near the square of that.
    pub tolerance: f64,
    /// After this many products it gives what it has, marked as not converged.
    pub products: usize,
    /// Chooses the starting vectors.
    pub seed: u64,
}

/// What [`Lanczos`] found.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ends {
    /// From the largest down.
    pub largest: Vec<Eigenpair>,
    /// From the smallest up.
    pub smallest: Vec<Eigenpair>,
    /// How many products it took.
    pub products: usize,
}

impl Default for Lanczos {
    /// One eigenvalue at each end, to a tolerance of 1e-6, in at most 1,000 products.
    fn default() -> Self {
        Self { largest: 1, smallest: 1, tolerance: 1e-6, products: 1000, seed: 0 }
    }
}

impl Lanczos {
    /// The largest eigenvalue alone, to this tolerance.
    pub fn top(tolerance: f64) -> Self {
        Self { smallest: 0, tolerance, ..Self::default() }
    }

    /// Finds them, or as many as the matrix has.
    pub fn run(&self, operator: &mut dyn Operator) -> Result<Ends> {
        let size = size_of(operator)?;
        if !(0.0..1.0).contains(&self.tolerance) {
            return Err(Error::input("the tolerance of Lanczos must be at least 0 and below 1"));
        }
        let counts = [self.smallest, self.largest].map(|count| count.min(size));
        let random = Random::seed_from_u64(self.seed);
        let mut run = Run { settings: self, operator, random, products: 0, norm: 0.0 };
        let (mut found, mut wanted) = (Vec::<Eigenpair>::new(), counts);
        while wanted != [0, 0] && found.len() < size {
            let more = run.pass(&found, wanted)?;
            let is_beyond = |new: &Eigenpair, end: usize, sign: f64| {
                let last = &found[if end == 0 { counts[0] - 1 } else { found.len() - counts[1] }];
                sign * (new.value - last.value) > run.allowed(last.value)
            };
            let is_new = |end: usize, sign| {
                found.is_empty() || more.iter().any(|new| is_beyond(new, end, sign))
            };
            let may_go_on = more.iter().all(|pair| pair.converged);
            wanted = [(0, -1.0), (1, 1.0)]
                .map(|(end, sign)| usize::from(may_go_on && counts[end] > 1 && is_new(end, sign)));
            found.extend(more);
            found.sort_by(|a, b| a.value.total_cmp(&b.value));
        }
        Ok(Ends {
            largest: found.iter().rev().take(counts[1]).cloned().collect(),
            smallest: found.iter().take(counts[0]).cloned().collect(),
            products: run.products,
        })
    }
}

struct Run<'a> {
    settings: &'a Lanczos,
    operator: &'a mut dyn Operator,
    random: Random,
    products: usize,
    /// A lower bound on the matrix's norm.
    norm: f64,
}

impl Run<'_> {
    /// The residual within which this eigenvalue has converged.
    fn allowed(&self, value: f64) -> f64 {
        (self.settings.tolerance * value.abs()).max(noise(self.operator.dtype()) * self.norm)
    }

    /// So many pairs at the low and high ends, of those that are orthogonal to the `known`.
    fn pass(&mut self, known: &[Eigenpair], wanted: [usize; 2]) -> Result<Vec<Eigenpair>> {
        let mut locked = Matrix::zeros([0, self.operator.size()]);
        known.iter().for_each(|pair| locked.extend(&pair.vector));
        let (room, count) = (self.operator.size() - known.len(), wanted[0] + wanted[1]);
        let mut krylov = Krylov::new(&locked, self.norm);
        loop {
            krylov.grow(self.operator, &mut self.random)?;
            (self.products, self.norm) = (self.products + 1, krylov.norm);
            let (len, is_spent) = (krylov.len(), self.products >= self.settings.products);
            if len < room.min(if is_spent { count } else { count.max(FEWEST_PRODUCTS) }) {
                continue;
            }
            let ritz = krylov.ritz()?;
            let ends = |[low, high]: [usize; 2]| -> Vec<usize> {
                (0..len).filter(|&index| index < low || index + high >= len).collect()
            };
            let is_found = |&index: &usize| {
                krylov.residual(&ritz.vectors[index]) <= 0.9 * self.allowed(ritz.values[index])
            };
            if is_spent || len == room || ends(wanted).iter().all(is_found) {
                let vectors = krylov.shrink(&ritz, &ends(wanted));
                return vectors.rows().map(|vector| self.measure(vector)).collect();
            } else if len == 2 * count + 32 {
                // Keeping some neighbours too widens the gap that sets the rate of convergence.
                let spare = if wanted.contains(&0) { 16 } else { 8 };
                krylov.shrink(&ritz, &ends(wanted.map(|count| count + count.min(1) * spare)));
            }
        }
    }

    /// The recurrence's residual shrinks even where the products are noisy, so this takes the real one.
    fn measure(&mut self, vector: &[f64]) -> Result<Eigenpair> {
        let mut product = vec![0.0; vector.len()];
        multiply(self.operator, vector, &mut product)?;
        let value = dot(vector, &product);
        (self.products, self.norm) = (self.products + 1, self.norm.max(value.abs()));
        add_to(&mut product, -value, vector);
        let residual = norm(&product);
        let converged = residual <= self.allowed(value);
        Ok(Eigenpair { value, vector: vector.to_vec(), residual, converged })
    }
}
