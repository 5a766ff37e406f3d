use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use ravine_kernels::{Factor, Fused, Instruction, Isa, Kernel, Op, Operand, Product, Real, Role};

use crate::{run, start_of};

/// Fills the gaps in and around the factors, so that a stray read spoils the result.
const GAP: f64 = f64::NAN;
/// Follows the result, so that a stray write is seen.
const GUARD: [f64; 32] = [7.0; 32];

/// A batch of random matrices in one of the layouts that views give.
fn factor(random: &mut Xoshiro256PlusPlus, space: usize, size: [usize; 3]) -> (Factor, Vec<f64>) {
    let [batch, rows, columns] = size;
    let gap = *[0, 0, 3].choose(random).unwrap();
    let [row, column] = match random.random_range(0..10) {
        0..4 => [columns + gap, 1],
        4..8 => [1, rows + gap],
        8 => [2 * columns, 2],
        _ => [0, 1],
    };
    let matrix = (rows - 1) * row + (columns - 1) * column + 1;
    let step = if random.random_ratio(1, 4) { 0 } else { matrix + gap };
    let mut values = vec![GAP; (batch - 1) * step + matrix];
    for [item, r, c] in positions(size) {
        values[item * step + r * row + c * column] = random.random_range(-1.0..1.0f32).into();
    }
    (Factor { place: start_of(space), strides: [step, row, column] }, values)
}

fn positions([batch, rows, columns]: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
    (0..batch * rows * columns).map(move |i| [i / columns / rows, i / columns % rows, i % columns])
}

/// `out = relu(out + bias)`, with `out` in space 2 and `bias` in space 3.
fn bias_and_relu(rows: usize, columns: usize) -> Fused {
    let operand =
        |role, space, row| Operand { role, place: start_of(space), strides: vec![row, 1] };
    Fused {
        shape: vec![rows, columns],
        pieces: 1,
        operands: vec![
            operand(Role::Input, 2, columns),
            operand(Role::Input, 3, 0),
            operand(Role::Output, 2, columns),
        ],
        temporaries: 1,
        instructions: vec![
            Instruction::Apply { op: Op::Add, from: [0, 1, 1], to: 3 },
            Instruction::Apply { op: Op::Relu, from: [3; 3], to: 2 },
        ],
    }
}

fn check(random: &mut Xoshiro256PlusPlus, [batch, rows, columns, depth]: [usize; 4]) {
    let (left, a) = factor(random, 0, [batch, rows, depth]);
    let (right, b) = factor(random, 1, [batch, depth, columns]);
    let bias: Vec<f64> = (0..columns).map(|_| random.random_range(-1.0..1.0f32).into()).collect();
    let epilogue = random.random_bool(0.5).then(|| bias_and_relu(batch * rows, columns));

    let offset = |factor: Factor, at: [usize; 3]| -> usize {
        at.iter().zip(factor.strides).map(|(index, stride)| index * stride).sum()
    };
    let element = |[item, r, c]: [usize; 3]| {
        let term = |k| a[offset(left, [item, r, k])] * b[offset(right, [item, k, c])];
        let sum: f64 = (0..depth).map(term).sum();
        if epilogue.is_some() { (sum + bias[c]).max(0.0) } else { sum }
    };
    let expected: Vec<f64> = positions([batch, rows, columns]).map(element).chain(GUARD).collect();

    let out = [&vec![GAP; batch * rows * columns][..], &GUARD].concat();
    let product = Product {
        batch,
        rows,
        columns,
        depth,
        shortfall: 0,
        left,
        right,
        out: start_of(2),
        epilogue,
        kept: None,
    };
    let (kernel, memory) = (Kernel::Product(product), [a, b, out, bias]);
    let ways = random.random_range(2..9);
    compare::<f32>(&kernel, ways, &memory, &expected, 2e-7 * (depth + 1) as f64);
    compare::<f64>(&kernel, ways, &memory, &expected, 4e-16 * (depth + 1) as f64);
}

fn compare<T: Real>(
    kernel: &Kernel,
    ways: usize,
    memory: &[Vec<f64>; 4],
    expected: &[f64],
    tolerance: f64,
) {
    for isa in Isa::all() {
        let [whole, split] = [1, ways].map(|ways| {
            let mut memory: [Vec<T>; 4] =
                memory.each_ref().map(|space| space.iter().map(|&x| T::from_f64(x)).collect());
            run(kernel, ways, isa, &mut memory);
            memory[2].iter().map(|x| x.to_f64()).collect::<Vec<_>>()
        });
        let close = whole.iter().zip(expected).all(|(got, want)| (got - want).abs() <= tolerance);
        assert!(close, "{} {isa:?} {kernel:?}", T::DTYPE);
        assert!(whole == split, "split {ways} ways: {} {isa:?} {kernel:?}", T::DTYPE);
    }
}

#[test]
fn every_small_tile_matches_a_plain_loop() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    for rows in 1..=26 {
        for columns in 1..=66 {
            let depth = random.random_range(1..40);
            check(&mut random, [1, rows, columns, depth]);
        }
    }
}

#[test]
fn awkward_shapes_and_batches_match_a_plain_loop() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let lengths = [1, 2, 3, 7, 12, 13, 16, 31, 37, 64, 65, 100, 129, 256, 257, 300, 530, 1031];
    let mut checked = 0;
    while checked < 400 {
        let batch = *[1, 1, 1, 2, 5].choose(&mut random).unwrap();
        let [rows, columns, depth] = [(); 3].map(|()| *lengths.choose(&mut random).unwrap());
        if batch * rows * columns * depth <= 4_000_000 {
            check(&mut random, [batch, rows, columns, depth]);
            checked += 1;
        }
    }
}

#[test]
fn products_of_many_blocks_match_a_plain_loop() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
    for _ in 0..4 {
        check(&mut random, [1, 83, 531, 600]);
    }
}
