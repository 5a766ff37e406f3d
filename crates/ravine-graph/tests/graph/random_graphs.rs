//! Compiling changes no result, whatever the graph.

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use ravine_graph::{Dtype, Isa, Params, Random, Role, Scan, Shape, Tensor, gradients, trace};

use crate::check::{check_compiled, draw_inputs};

/// Grows a pool of tensors, each made from earlier ones by a smooth function of modest slope.
struct Grower<'a> {
    random: &'a mut Random,
    lengths: &'a [usize],
    max_size: usize,
    pool: Vec<Tensor>,
}

impl Grower<'_> {
    fn length(&mut self) -> usize {
        *self.lengths.choose(self.random).unwrap()
    }

    fn shape(&mut self) -> Shape {
        let rank = *[0, 1, 2, 2, 2, 3, 4].choose(self.random).unwrap();
        let shape: Shape = (0..rank).map(|_| self.length()).collect();
        if shape.size() <= self.max_size { shape } else { self.shape() }
    }

    /// Recent tensors are likelier, so that chains grow long.
    fn pick(&mut self) -> Tensor {
        let [a, b] = [(); 2].map(|()| self.random.random_range(0..self.pool.len()));
        self.pool[a.max(b)]
    }

    /// A tensor of this shape: one from the pool that broadcasts to it, or else any, recut.
    fn shaped(&mut self, shape: Shape) -> Tensor {
        for _ in 0..8 {
            let x = self.pick();
            if x.shape().broadcast(shape) == Some(shape) {
                return x.broadcast(shape);
            }
        }
        let (x, size) = (self.pick(), shape.size());
        let (flat, copies) = (x.reshape([x.shape().size()]), size.div_ceil(x.shape().size()));
        let repeated = flat.broadcast([copies, flat.dim(0)]).reshape([copies * flat.dim(0)]);
        repeated.slice(0, 0..size).reshape(shape)
    }

    fn grow(&mut self, count: usize, depth: usize) {
        for _ in 0..count {
            let x = self.pick();
            let made = if x.shape().is_empty() || self.random.random() {
                self.elementwise(x)
            } else {
                self.structural(x, depth)
            };
            if made.shape().size() <= self.max_size && made.shape().len() <= 4 {
                self.pool.push(made);
            }
        }
    }

    fn elementwise(&mut self, x: Tensor) -> Tensor {
        let [y, z] = [(); 2].map(|()| self.shaped(x.shape()));
        match self.random.random_range(0..9) {
            0 => x.tanh(),
            1 => -x,
            2 => (x + y) * 0.5,
            3 => x * y,
            4 => x * y + z,
            5 => x - y * z,
            6 => x.lerp(y.square(), 0.25),
            7 => x / ((y.square() + 1.0).sqrt() + 0.5),
            _ => Tensor::uniform(x.shape()).less(0.5).select(x, y),
        }
    }

    fn structural(&mut self, x: Tensor, depth: usize) -> Tensor {
        let (shape, length) = (x.shape(), self.length());
        let axis = self.random.random_range(0..shape.len());
        let start = self.random.random_range(0..shape[axis]);
        match self.random.random_range(0..13) {
            0 | 1 => {
                let mut order: Shape = (0..shape.len()).collect();
                order.shuffle(self.random);
                x.permute(order)
            }
            2 => x.slice(axis as isize, start..self.random.random_range(start..shape[axis]) + 1),
            3 => x.unsqueeze(axis as isize).broadcast(shape.inserting(axis, length)),
            4 => x.reshape(shape.iter().rev().copied().collect::<Shape>()),
            5 => x.mean_over(axis as isize),
            6 => x - x.mean_over(axis as isize).unsqueeze(axis as isize) + x.mean(),
            7 => Tensor::concat(&[x, self.shaped(shape.with(axis, length))], axis as isize),
            8 => x.gather(Tensor::index_input([length])),
            9 if depth < 2 && shape[0] < 40 => self.scan(x, depth),
            10 if shape.len() > 2 => {
                let last = shape.len() - 1;
                let other = self.shaped(shape.with(last - 1, shape[last]).with(last, length));
                (x.matmul(other) / shape[last] as f64).tanh()
            }
            _ => x.matmul(self.shaped([x.dim(-1), length].into())) / x.dim(-1) as f64,
        }
    }

    fn scan(&mut self, sequence: Tensor, depth: usize) -> Tensor {
        let (initial, outside) = ([self.pick(), self.pick()], self.pool.len());
        let mut scan = Scan::over(&[sequence]);
        if self.random.random() {
            scan = scan.reversed().trips(Tensor::index_input([]));
        }
        let (last, outputs) = scan.run(&initial, |state, items| {
            self.pool.extend([state, items].concat());
            self.grow(5, depth + 1);
            let next = state.iter().map(|state| self.shaped(state.shape()).tanh()).collect();
            (next, vec![self.pick()])
        });
        self.pool.truncate(outside);
        self.pool.extend(last);
        outputs[0]
    }
}

fn check_random_graph(seed: u64, lengths: &[usize], max_size: usize) {
    let mut random = Random::seed_from_u64(seed);
    let mut params = Params::new(if seed.is_multiple_of(3) { Dtype::F32 } else { Dtype::F64 }, 0);
    let graph = trace(|| {
        let mut grower = Grower { random: &mut random, lengths, max_size, pool: Vec::new() };
        let shapes = [(); 2].map(|()| grower.shape());
        let state = [0, 0, 1].map(|which| params.add("state", shapes[which], Role::State));
        let variables = state.map(Tensor::from);
        let fed = Tensor::input(grower.shape());
        grower.pool.extend([&variables[..], &[fed]].concat());
        grower.grow(16, 0);
        if grower.random.random() {
            let loss = grower.pick().mean() * grower.pick().mean();
            grower.pool.extend(gradients(loss, &variables));
            grower.grow(4, 0);
        }
        for param in &state[..grower.random.random_range(0..=3)] {
            param.assign(grower.shaped(param.shape()));
        }
        // A maximum comes last, since rounding may break a tie on the way to its derivative.
        let last = grower.pick().unsqueeze(0);
        let axis = grower.random.random_range(0..last.shape().len());
        vec![grower.pick(), grower.pick(), last.max_over(axis as isize)]
    });
    let (graph, isa) = (graph.unwrap(), *Isa::all().choose(&mut random).unwrap());
    let inputs = draw_inputs(&graph, &mut random);
    check_compiled(&format!("seed {seed}"), &graph, &inputs, &params, isa);
}

#[test]
fn small_graphs() {
    (0..3000).for_each(|seed| check_random_graph(seed, &[1, 2, 3, 3, 5, 17], 1000));
}

#[test]
fn graphs_of_many_blocks_and_threads() {
    (0..150).for_each(|seed| check_random_graph(seed, &[1, 3, 16, 67, 130, 130, 600], 80_000));
}
