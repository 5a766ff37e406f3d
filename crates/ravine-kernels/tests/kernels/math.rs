use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use ravine_kernels::{Dtype, Fused, Instruction, Isa, Kernel, Op, Operand, Real, Role};

use crate::{run, start_of};

type Exact = fn(f64) -> f64;

/// Each function, and its largest error in units in the last place.
const FUNCTIONS: [(Op, Exact, f64); 9] = [
    (Op::Exp, libm::exp, 4.0),
    (Op::Expm1, libm::expm1, 4.0),
    (Op::Log, libm::log, 4.0),
    (Op::Log1p, libm::log1p, 4.0),
    (Op::Tanh, libm::tanh, 4.0),
    (Op::Sigmoid, |x| libm::exp(x.min(0.0)) / (1.0 + libm::exp(-x.abs())), 4.0),
    (Op::Softplus, |x| x.max(0.0) + libm::log1p(libm::exp(-x.abs())), 4.0),
    (Op::Erf, libm::erf, 8.0),
    (Op::Floor, libm::floor, 0.0),
];

fn apply<T: Real>(op: Op, isa: Isa, arguments: &[T]) -> Vec<T> {
    let operand = |role, space| Operand { role, place: start_of(space), strides: vec![1] };
    let kernel = Kernel::Fused(Fused {
        shape: vec![arguments.len()],
        pieces: 1,
        operands: vec![operand(Role::Input, 0), operand(Role::Output, 1)],
        temporaries: 0,
        instructions: vec![Instruction::Apply { op, from: [0; 3], to: 1 }],
    });
    let mut memory = [arguments.to_vec(), arguments.to_vec()];
    run(&kernel, 1, isa, &mut memory);
    let [_, results] = memory;
    results
}

/// Special values, every magnitude, and a dense cover of where the functions bend and overflow.
fn arguments() -> Vec<f64> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut sizes = vec![0.0, 1.0, f64::INFINITY, f64::NAN, f64::MAX, f32::MAX.into(), 5e-324];
    for _ in 0..10_000 {
        sizes.extend([2.0, 20.0, 120.0, 800.0].map(|limit| random.random_range(0.0..limit)));
        sizes.extend([150.0, 1075.0].map(|limit| f64::exp2(random.random_range(-limit..limit))));
        sizes.push(1.0 + random.random_range(-1e-3..1e-3));
    }
    sizes.iter().flat_map(|&size| [size, -size]).collect()
}

fn check_bounds<T: Real>() {
    let (epsilon, smallest) = match T::DTYPE {
        Dtype::F32 => (f32::EPSILON.into(), f32::MIN_POSITIVE.into()),
        Dtype::F64 => (f64::EPSILON, f64::MIN_POSITIVE),
    };
    let arguments: Vec<T> = arguments().into_iter().map(T::from_f64).collect();
    for (op, exact, bound) in FUNCTIONS {
        for isa in Isa::all() {
            for (x, got) in arguments.iter().zip(apply(op, isa, &arguments)) {
                let (x, got) = (x.to_f64(), got.to_f64());
                let want = if x.is_nan() { x } else { exact(x) };
                let rounded = T::from_f64(want).to_f64();
                let power_of_two = f64::from_bits(want.abs().max(smallest).to_bits() >> 52 << 52);
                let units = (got - want).abs() / (power_of_two * epsilon);
                let is_right = units <= bound || got == rounded || got.is_nan() && want.is_nan();
                assert!(is_right, "{op:?}({x:e}) is {got:e}, not {want:e}: {units} units, {isa:?}");
            }
        }
    }
}

#[test]
fn single_precision_functions_keep_their_error_bounds() {
    check_bounds::<f32>();
}

#[test]
fn double_precision_functions_keep_their_error_bounds() {
    check_bounds::<f64>();
}

#[test]
fn nan_passes_through_the_simple_functions() {
    for op in [Op::Relu, Op::Sign, Op::Abs, Op::Sqrt, Op::Max, Op::Min] {
        assert!(
            Isa::all().into_iter().all(|isa| apply(op, isa, &[f32::NAN])[0].is_nan()),
            "{op:?}"
        );
    }
}

#[test]
fn random_numbers_are_uniform_and_unrelated_between_neighbours() {
    const DRAWS: u32 = 100_000;
    let centred = |counter, key| f64::from(Op::random(counter, key)) - 0.5;
    let mean = |term: &dyn Fn(u32) -> f64| (0..DRAWS).map(term).sum::<f64>() / f64::from(DRAWS);
    assert!(mean(&|i| centred(i, 0)).abs() < 0.004);
    assert!((mean(&|i| centred(i, 0).powi(2)) - 1.0 / 12.0).abs() < 0.001);
    assert!(mean(&|i| centred(i, 0) * centred(i + 1, 0)).abs() < 0.001);
    assert!(mean(&|i| centred(i, 0) * centred(i, 1)).abs() < 0.001);
    assert!(mean(&|i| centred(0, i) * centred(0, i + 1)).abs() < 0.001);
}
