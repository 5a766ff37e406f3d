//! Each mistake is reported once, with what was wrong and where.

use ravine_graph::{Dtype, Error, Params, Role, Runner, Scan, Tensor, grad, trace};

fn matrix() -> Tensor {
    Tensor::input([2, 3])
}

/// A function, the message of its mistake, and the line that makes it.
type Mistake = (fn() -> Tensor, &'static str, u32);

#[rustfmt::skip]
const MISTAKES: &[Mistake] = &[
    (|| matrix() + Tensor::input([4]), "add: shapes [2, 3] and [4] do not broadcast", line!()),
    (|| matrix().matmul(matrix()).exp(), "matmul: shapes [2, 3] and [2, 3] do not fit", line!()),
    (|| matrix().reshape([5]), "reshape: shapes [2, 3] and [5] differ in size", line!()),
    (|| matrix().broadcast([3]), "broadcast: shape [2, 3] does not broadcast to [3]", line!()),
    (|| matrix().sum_over(2), "shape [2, 3] has no axis 2", line!()),
    (|| matrix().slice(1, 2..4), "slice: 2..4 is empty or outside axis 1 of [2, 3]", line!()),
    (|| matrix().permute([1, 1]), "permute: [1, 1] is not an order", line!()),
    (|| Tensor::concat(&[matrix(), matrix().transpose()], 0), "[2, 3] and [3, 2] differ", line!()),
    (|| Tensor::stack(&[Tensor::input([1; 8])], 0), "more than 8 axes", line!()),
    (|| matrix().gather(Tensor::indices(&[2])), "index 2 is not below 2", line!()),
    (|| matrix().gather(matrix()), "needs indices", line!()),
    (|| Tensor::range(3).exp(), "exp: needs numbers", line!()),
    (|| Tensor::input([0, 3]), "not shape [0, 3]", line!()),
    (|| Tensor::input([1; 9]), "more than 8 axes", line!()),
    (|| matrix().broadcast([2; 9]), "more than 8 axes", line!()),
    (|| Tensor::input([1; 8]).unsqueeze(0), "more than 8 axes", line!()),
    (|| grad(matrix(), matrix()), "a gradient is of one number, not of shape [2, 3]", line!()),
    (|| grad(matrix().sum(), matrix().exp()), "`watch` it", line!()),
    (|| Scan::times(2).run(&[matrix()], |_, _| (vec![], vec![])).0[0], "state changes", line!()),
    (|| stale() * 2.0, "outside the trace that made it", line!()),
];

fn stale() -> Tensor {
    let mut escaped = Vec::new();
    trace(|| {
        escaped.push(matrix());
        vec![]
    })
    .unwrap();
    escaped[0]
}

#[test]
fn a_mistake_names_its_cause_and_its_line() {
    for &(function, expected, line) in MISTAKES {
        let Err(Error::Trace { message, at }) = trace(|| vec![function()]) else {
            panic!("no error for {expected:?}");
        };
        assert!(message.contains(expected), "{message}");
        assert_eq!((at.file(), at.line()), (file!(), line), "{message}");
    }
}

#[test]
fn a_tensor_cannot_leave_the_body_of_a_scan() {
    let traced = trace(|| {
        let mut escaped = Vec::new();
        Scan::over(&[matrix()]).run(&[], |_, items| {
            escaped.push(items[0]);
            (vec![], vec![])
        });
        escaped
    });
    assert!(traced.unwrap_err().to_string().contains("body of a scan"));
}

#[test]
fn a_huge_tensor_is_refused_and_so_is_a_dense_identity() {
    let traced = trace(|| vec![Tensor::input([1 << 20, 1 << 20])]);
    assert!(matches!(traced, Err(Error::TooLarge(shape)) if *shape == [1 << 20; 2]));
    let traced = trace(|| vec![Tensor::eye(1 << 20).sum()]);
    assert!(traced.unwrap_err().to_string().contains("[1048576, 1048576]"));
}

#[test]
fn a_label_out_of_range_is_refused_before_anything_changes() {
    let mut params = Params::seeded(0);
    let count = params.add("count", [], Role::State);
    let graph = trace(|| vec![count.assign(Tensor::index_input([2]).one_hot(3).sum())]).unwrap();
    let mut runner = Runner::new(graph.compile(Dtype::F32, 1));
    runner.input(0).assign_indices([1, 3]);
    let error = runner.run(&[], &mut [&mut params]).unwrap_err();
    assert_eq!(error.to_string(), "a label or index is 3, but only 0 to 2 exist");
    assert_eq!(params[count].get(0), 0.0);
}

#[test]
fn each_slice_of_an_input_has_its_own_limit() {
    let graph = trace(|| {
        let codes = Tensor::index_input([2, 2]);
        vec![codes.at(1, 0).one_hot(2), Tensor::input([5, 3]).gather(codes.at(1, 1))]
    });
    let mut runner = Runner::new(graph.unwrap().compile(Dtype::F32, 1));
    for (codes, is_valid) in [([1, 4, 0, 3], true), ([1, 5, 0, 3], false), ([1, 4, 2, 3], false)] {
        runner.input(0).assign_indices(codes);
        assert_eq!(runner.run(&[], &mut []).is_ok(), is_valid, "{codes:?}");
    }
}

#[test]
fn the_items_of_a_scan_are_checked_too() {
    let graph = trace(|| {
        let scan = Scan::over(&[Tensor::index_input([2])]);
        scan.run(&[], |_, items| (vec![], vec![items[0].one_hot(3)])).1
    });
    let mut runner = Runner::new(graph.unwrap().compile(Dtype::F32, 1));
    runner.input(0).assign_indices([1, 3]);
    assert!(runner.run(&[], &mut []).is_err());
}

#[test]
fn a_plan_refuses_parameters_that_are_not_its_own() {
    let mut params = Params::seeded(0);
    let weight = params.add("weight", [2], Role::Weight);
    let graph = trace(|| vec![weight.assign(weight.tensor() + 1.0)]).unwrap();
    let mut runner = Runner::new(graph.compile(Dtype::F32, 1));
    let mut other = Params::seeded(0);
    other.add("weight", [2], Role::Weight);
    assert!(runner.run(&[], &mut [&mut other]).is_err());
    assert!(runner.run(&[&params], &mut []).is_err());
    assert!(Runner::new(graph.compile(Dtype::F64, 1)).run(&[], &mut [&mut params]).is_err());
}
