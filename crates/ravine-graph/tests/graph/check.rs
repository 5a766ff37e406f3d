//! Running a graph both ways, and comparing.

use rand::RngExt;
use ravine_graph::ir::{Kind, Source};
use ravine_graph::{Dtype, Graph, Isa, Params, Random, Runner};

use crate::interpreter::interpret;

/// A value for each input: numbers that both types hold exactly, and indices below their limit.
pub fn draw_inputs(graph: &Graph, random: &mut Random) -> Vec<Vec<f64>> {
    let mut inputs = Vec::new();
    for input in &graph.inputs {
        let draw = |_| match input.source {
            Source::Key => 0.0,
            Source::Fed(Kind::Index) => random.random_range(0..input.limit.unwrap_or(2)) as f64,
            _ => random.random_range(-1.0..1.0f32).into(),
        };
        inputs.push((0..input.shape.size()).map(draw).collect());
    }
    inputs
}

/// A runner that has been given `inputs`. Those that are parameters are written to `params`.
pub fn load(graph: &Graph, inputs: &[Vec<f64>], params: &mut Params, threads: usize) -> Runner {
    let mut runner = Runner::new(graph.compile(params.dtype(), threads));
    let mut fed = 0..;
    for (input, values) in graph.inputs.iter().zip(inputs) {
        let values = values.iter().copied();
        match input.source {
            Source::Fed(Kind::Real) => runner.input(fed.next().unwrap()).assign(values),
            Source::Fed(Kind::Index) => {
                runner.input(fed.next().unwrap()).assign_indices(values.map(|x| x as u32));
            }
            Source::Param(param) => params[param].assign(values),
            Source::Key => {}
        }
    }
    runner
}

/// What [`interpret`] computes, from the compiled plan.
pub fn execute(
    graph: &Graph,
    inputs: &[Vec<f64>],
    params: &Params,
    threads: usize,
    isa: Isa,
) -> Vec<Vec<f64>> {
    let mut params = params.clone();
    let mut runner = load(graph, inputs, &mut params, threads).with_isa(isa);
    // A first run leaves its marks all over the arena and the outputs.
    runner.run(&[], &mut [&mut params.clone()]).unwrap();
    runner.run(&[], &mut [&mut params]).unwrap();
    let results = graph.outputs.iter().enumerate().map(|(index, output)| {
        match output.replaces.map(|input| graph.inputs[input].source) {
            Some(Source::Param(param)) => params[param].to_vec(),
            _ => runner.output(index).to_vec(),
        }
    });
    results.collect()
}

/// Requires the plan to agree with the interpreter, and with itself on more threads.
pub fn check_compiled(name: &str, graph: &Graph, inputs: &[Vec<f64>], params: &Params, isa: Isa) {
    let results = execute(graph, inputs, params, 1, isa);
    let tolerance = if params.dtype() == Dtype::F32 { 2e-4 } else { 1e-10 };
    for (index, (got, want)) in results.iter().zip(interpret(graph, inputs)).enumerate() {
        let plan = || graph.compile(params.dtype(), 1);
        assert!(are_close(got, &want, tolerance), "{name}, output {index}, {isa:?}\n{}", plan());
    }
    assert!(results == execute(graph, inputs, params, 3, isa), "{name} on three threads");
}

/// Whether each pair differs by at most `tolerance`, relative to the largest number wanted.
pub fn are_close(got: &[f64], want: &[f64], tolerance: f64) -> bool {
    let scale = want.iter().fold(1.0, |scale, x| x.abs().max(scale));
    got.len() == want.len() && got.iter().zip(want).all(|(a, b)| (a - b).abs() <= tolerance * scale)
}
