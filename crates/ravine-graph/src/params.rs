//! Named arrays that outlive a run: weights, and an optimiser's state.

use std::ops::{Index, IndexMut};
use std::sync::atomic::{AtomicU64, Ordering};

use rand::SeedableRng;

use crate::ir::{Kind, Source};
use crate::trace::{self, fail};
use crate::{Dtype, Shape, Tensor, Values};

/// The generator behind every seeded choice. It gives the same numbers on every platform.
pub type Random = rand::rngs::Xoshiro256PlusPlus;

/// A set of named arrays, each row-major. A plan that runs on one set runs on its clones too.
#[derive(Clone, Debug)]
pub struct Params {
    family: u64,
    dtype: Dtype,
    seed: u64,
    random: Random,
    entries: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq)]
struct Entry {
    name: String,
    shape: Shape,
    role: Role,
    rate_factor: f64,
    constraint: Option<Constraint>,
    values: Values,
}

/// How an optimiser treats a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It is trained, and weight decay applies to it.
    Weight,
    /// It is trained, without decay.
    Bias,
    /// It is not trained.
    State,
}

/// How training keeps a square matrix orthogonal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constraint {
    /// It takes a plain step, and then moves to the nearest orthogonal matrix.
    Projected,
    /// Its gradient and its step are kept tangent to the orthogonal matrices, and the step is then
    /// retracted onto them.
    Riemannian,
}

/// A handle to one array of a [`Params`]. It becomes a [`Tensor`] in any trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Param {
    family: u64,
    index: usize,
    shape: Shape,
}

impl Params {
    /// An empty set in single precision, whose initialisers draw from this seed.
    pub fn seeded(seed: u64) -> Self {
        Self::new(Dtype::F32, seed)
    }

    /// An empty set of this type, whose initialisers draw from this seed.
    pub fn new(dtype: Dtype, seed: u64) -> Self {
        static FAMILIES: AtomicU64 = AtomicU64::new(0);
        let family = FAMILIES.fetch_add(1, Ordering::Relaxed);
        Self { family, dtype, seed, random: Random::seed_from_u64(seed), entries: Vec::new() }
    }

    /// Adds an array of zeros. A name that is taken gets a number, so that each stays unique.
    pub fn add(&mut self, name: &str, shape: impl Into<Shape>, role: Role) -> Param {
        let numbered = (2..).map(|number| format!("{name}#{number}"));
        let mut names = std::iter::once(name.to_owned()).chain(numbered);
        let name = names.find(|name| self.find(name).is_none()).expect("there is no last number");
        let shape = shape.into();
        self.entries.push(Entry {
            name,
            shape,
            role,
            rate_factor: 1.0,
            constraint: None,
            values: Values::zeros(self.dtype, shape.size()),
        });
        self.handle(self.entries.len() - 1)
    }

    /// Overwrites an array with random draws, in row-major order.
    pub fn draw(&mut self, param: Param, mut draw: impl FnMut(&mut Random) -> f64) {
        let index = self.position(param);
        self.entries[index].values.assign(std::iter::repeat_with(|| draw(&mut self.random)));
    }

    /// The generator that initialisers draw from.
    pub fn random(&mut self) -> &mut Random {
        &mut self.random
    }

    /// The type of every array.
    pub fn dtype(&self) -> Dtype {
        self.dtype
    }

    /// The seed that this set was made with.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// Every array, in the order of adding.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Param> {
        (0..self.entries.len()).map(|index| self.handle(index))
    }

    /// The arrays that an optimiser changes.
    pub fn trained(&self) -> impl Iterator<Item = Param> {
        self.iter().filter(|&param| self.role(param) != Role::State)
    }

    /// The array of this name.
    pub fn find(&self, name: &str) -> Option<Param> {
        self.entries.iter().position(|entry| entry.name == name).map(|index| self.handle(index))
    }

    /// An array's name.
    pub fn name(&self, param: Param) -> &str {
        &self.entries[self.position(param)].name
    }

    /// An array's role.
    pub fn role(&self, param: Param) -> Role {
        self.entries[self.position(param)].role
    }

    /// What an array's learning rate is multiplied by.
    pub fn rate_factor(&self, param: Param) -> f64 {
        self.entries[self.position(param)].rate_factor
    }

    /// Makes an array learn at this multiple of the rate.
    pub fn set_rate_factor(&mut self, param: Param, factor: f64) {
        let index = self.position(param);
        self.entries[index].rate_factor = factor;
    }

    /// An array's constraint, if it has one.
    pub fn constraint(&self, param: Param) -> Option<Constraint> {
        self.entries[self.position(param)].constraint
    }

    /// Has every update rule keep a square matrix orthogonal.
    #[track_caller]
    pub fn constrain(&mut self, param: Param, constraint: Constraint) {
        assert!(matches!(*param.shape, [a, b] if a == b), "only a square matrix is constrained");
        let index = self.position(param);
        self.entries[index].constraint = Some(constraint);
    }

    /// Whether `param` is one of these arrays.
    pub fn contains(&self, param: Param) -> bool {
        param.index < self.entries.len() && self.handle(param.index) == param
    }

    /// Whether no number is infinite or NaN.
    pub fn is_finite(&self) -> bool {
        self.entries.iter().all(|entry| entry.values.is_finite())
    }

    /// Takes the values of a clone, without allocating.
    pub fn copy_from(&mut self, clone: &Self) {
        for param in clone.iter() {
            self[param].copy_from(&clone[param]);
        }
    }

    /// The values of a parameter of this family, whose size is still to be checked.
    pub(crate) fn get(&self, param: &Param) -> Option<&Values> {
        let entry = self.entries.get(param.index).filter(|_| self.family == param.family)?;
        Some(&entry.values)
    }

    /// The same, to be written.
    pub(crate) fn get_mut(&mut self, param: &Param) -> Option<&mut Values> {
        let entry = self.entries.get_mut(param.index).filter(|_| self.family == param.family)?;
        Some(&mut entry.values)
    }

    fn handle(&self, index: usize) -> Param {
        Param { family: self.family, index, shape: self.entries[index].shape }
    }

    #[track_caller]
    fn position(&self, param: Param) -> usize {
        assert!(self.contains(param), "the parameter belongs to another `Params`");
        param.index
    }
}

impl PartialEq for Params {
    fn eq(&self, other: &Self) -> bool {
        self.entries == other.entries
    }
}

impl Index<Param> for Params {
    type Output = Values;

    fn index(&self, param: Param) -> &Values {
        &self.entries[self.position(param)].values
    }
}

impl IndexMut<Param> for Params {
    fn index_mut(&mut self, param: Param) -> &mut Values {
        let index = self.position(param);
        &mut self.entries[index].values
    }
}

impl Param {
    /// Its shape.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// Its value at the start of a run.
    #[track_caller]
    pub fn tensor(self) -> Tensor {
        trace::input(Source::Param(self), self.shape)
    }

    /// Makes `value` its value at the end of a run, and returns that.
    #[track_caller]
    pub fn assign(self, value: Tensor) -> Tensor {
        if value.expect("assign", Kind::Real).shape() != self.shape {
            return fail(format!(
                "assign: shape {:?} is not the parameter's {:?}",
                value.shape(),
                self.shape
            ));
        }
        let node = value.id();
        trace::with(|trace| trace.assign(self, node));
        value
    }
}

impl From<Param> for Tensor {
    #[track_caller]
    fn from(param: Param) -> Self {
        param.tensor()
    }
}
