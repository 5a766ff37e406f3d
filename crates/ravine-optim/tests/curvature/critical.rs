//! The second-derivative test.

use ravine_graph::Tensor;
use ravine_optim::Function;
use ravine_optim::curvature::Kind::*;
use ravine_optim::curvature::{Kind, classify};

#[test]
fn points_of_every_kind_are_told_apart() {
    type Surface = fn(Tensor, Tensor) -> Tensor;
    let cases: [(Surface, [f64; 2], Kind, bool); 15] = [
        (|x, y| x * x + y * y, [0.0, 1e-7], Minimum, false),
        (|x, y| x * x + 1e9 * y * y, [0.0, 1e-10], Minimum, false),
        (|x, y| 1e-20 * (x * x + y * y), [0.0, 0.0], Minimum, false),
        (|x, y| -x * x - y * y, [0.0, 0.0], Maximum, true),
        (|x, y| x * y, [0.0, 0.0], Saddle, true),
        (|x, y| 1e9 * (x * x - 2.0 * y * y), [1e-9, 1e-9], Saddle, true),
        (|x, y| x * x + y.powi(4), [0.0, 0.0], Inconclusive, false),
        (|x, y| x * x + y.powi(3), [0.0, 1e-4], Inconclusive, false),
        (|x, y| x.powi(3) - 3.0 * x * y * y, [0.0, 0.0], Inconclusive, false),
        (|x, y| (x * y - 1.0).square(), [2.0, 0.5 + 1e-9], Inconclusive, false),
        (|x, _| -x * x, [0.0, 5.0], Inconclusive, true),
        (|x, y| x.abs().pow(1.5) + y * y, [0.0, 0.0], Inconclusive, false),
        (|x, y| x * x + y * y, [0.0, 0.01], NotCritical, false),
        (|x, y| 1e-20 * (x * x + y * y), [1.0, 1.0], NotCritical, false),
        (|x, y| x + y * y, [0.0, 0.0], NotCritical, false),
    ];
    for (index, (surface, x, kind, has_escape)) in cases.into_iter().enumerate() {
        let mut function = Function::new(2, |x| surface(x.at(0, 0), x.at(0, 1))).unwrap();
        let test = classify(&mut function, &x, 1e-5).unwrap();
        assert_eq!((test.kind, test.escape.is_some()), (kind, has_escape), "case {index}");
    }
}

#[test]
fn one_way_down_among_two_thousand_is_found() {
    let curvatures: Vec<f64> = (0..2000)
        .map(|index| if index == 777 { -0.01 } else { 1.0 + f64::from(index % 50) })
        .collect();
    let bowl = |x: Tensor| (Tensor::constant([2000], &curvatures) * x * x).sum();
    let test = classify(&mut Function::new(2000, bowl).unwrap(), &[0.0; 2000], 1e-5).unwrap();
    assert_eq!(test.kind, Saddle);
    assert!(test.escape.unwrap()[777].abs() > 0.999_999);
}
