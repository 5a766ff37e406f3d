//! Running a traced function on batches of any size.

use ravine_graph::{Array, Data, Dtype, Ranks, Runner, Shape, Share, Tensor, fail, trace};

use crate::{Batch, Field, Result, SparseRows};

/// A function of a batch's arrays: a closure of up to three tensors, or of a slice of them.
pub trait Batched<Args> {
    /// Traces it.
    fn call(&self, batch: &[Tensor]) -> Tensor;
}

impl<F: Fn(&[Tensor]) -> Tensor> Batched<Vec<Tensor>> for F {
    fn call(&self, batch: &[Tensor]) -> Tensor {
        self(batch)
    }
}

macro_rules! closures {
    ($($count:literal: ($($arg:ident: $type:ty),*);)*) => {$(
        impl<F: Fn($($type),*) -> Tensor> Batched<[Tensor; $count]> for F {
            fn call(&self, batch: &[Tensor]) -> Tensor {
                let &[$($arg),*] = batch else {
                    let given = batch.len();
                    return fail(format!("the loss takes {} arrays, but a batch has {given}", $count));
                };
                self($($arg),*)
            }
        }
    )*};
}

closures! {
    0: ();
    1: (x: Tensor);
    2: (x: Tensor, y: Tensor);
    3: (x: Tensor, y: Tensor, weights: Tensor);
}

/// The runners of one function, compiled as each new form of batch appears.
pub struct Runners {
    dtype: Dtype,
    threads: usize,
    /// The most recently compiled is last.
    compiled: Vec<(Share, Vec<Form>, Runner)>,
    /// Working space for gathering sparse rows.
    entries: Vec<u32>,
}

/// All that a plan assumes about one array of a batch.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Numbers(Shape),
    Indices(Shape),
    Sparse { rows: usize, width: usize, room: usize },
}

impl Runners {
    /// More forms than this evict the oldest.
    const KEPT: usize = 24;

    /// No runners yet.
    pub fn new(dtype: Dtype, threads: usize) -> Self {
        Self { dtype, threads, compiled: Vec::new(), entries: Vec::new() }
    }

    /// A runner of `function`, with the batch copied into its inputs. Every call must pass the
    /// same function, which is traced only if the batch has a new form.
    pub fn load(
        &mut self,
        batch: Batch,
        function: impl FnOnce(&[Tensor]) -> Vec<Tensor>,
    ) -> Result<&mut Runner> {
        self.load_share(&(), batch, function)
    }

    /// The same, with only this rank's [`Share`] of the batch.
    pub fn load_share(
        &mut self,
        ranks: &dyn Ranks,
        batch: Batch,
        function: impl FnOnce(&[Tensor]) -> Vec<Tensor>,
    ) -> Result<&mut Runner> {
        let share = Share::new(ranks, batch.rows.len());
        let rows = &batch.rows[share.rows()];
        let forms = || batch.fields.iter().map(|field| Form::of(field, rows, batch.rows));
        let mut compiled = self.compiled.iter();
        let known = compiled.position(|it| it.0 == share && it.1.iter().copied().eq(forms()));
        if known.is_none() {
            let graph = trace(|| {
                share.declare();
                function(&forms().map(Form::input).collect::<Vec<_>>())
            })?;
            if self.compiled.len() == Self::KEPT {
                self.compiled.remove(0);
            }
            let runner = Runner::new(graph.compile(self.dtype, self.threads).affordable()?);
            self.compiled.push((share, forms().collect(), runner));
        }
        let index = known.unwrap_or(self.compiled.len() - 1);
        let runner = &mut self.compiled[index].2;
        feed(Batch { rows, ..batch }, runner, &mut self.entries);
        Ok(runner)
    }
}

/// Fills the inputs that were traced from the forms of a batch. `entries` is working space.
pub(crate) fn feed(Batch { fields, rows }: Batch, runner: &mut Runner, entries: &mut Vec<u32>) {
    let mut next = 0;
    for field in fields {
        match field {
            Field::Dense(array) => runner.gather(next, array, rows),
            Field::Ragged(sequences) => sequences.feed(rows, runner.input(next)),
            Field::Sparse(matrix) => matrix.feed(rows, runner, next, entries),
        }
        next += field.inputs();
    }
}

impl Field<'_> {
    /// How many of a plan's inputs it fills.
    pub(crate) fn inputs(&self) -> usize {
        if matches!(self, Self::Sparse(_)) { SparseRows::INPUTS } else { 1 }
    }
}

impl Form {
    /// Of some `rows` of a `batch`. Sequences are padded as far as the whole batch needs.
    pub fn of(field: &Field, rows: &[u32], batch: &[u32]) -> Self {
        let dense = |array: &Array, shape| match array.data() {
            Data::Indices(_) => Self::Indices(shape),
            _ => Self::Numbers(shape),
        };
        match field {
            Field::Dense(array) => dense(array, array.shape().with(0, rows.len())),
            Field::Ragged(sequences) => {
                dense(sequences.parts().1, sequences.shape_for(batch).with(0, rows.len()))
            }
            Field::Sparse(matrix) => Self::Sparse {
                rows: rows.len(),
                width: matrix.width(),
                room: matrix.room_for(rows),
            },
        }
    }

    pub fn input(self) -> Tensor {
        match self {
            Self::Numbers(shape) => Tensor::input(shape),
            Self::Indices(shape) => Tensor::index_input(shape),
            Self::Sparse { rows, width, room } => SparseRows::input([rows, width], room),
        }
    }
}
