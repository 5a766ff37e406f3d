//! The derivatives of a loop, which are loops.

use super::{Step, jvp, vjp};
use crate::ir::Loop;
use crate::{Scan, Tensor};

/// A scan's arguments after its trip count, by their part in the loop.
fn parts<'a, T>(repeated: &Loop, args: &'a [T]) -> [&'a [T]; 3] {
    let (state, rest) = args[1..].split_at(repeated.carried);
    let (sequences, captured) = rest.split_at(repeated.sequences);
    [state, sequences, captured]
}

/// A loop with the same trips as this one.
fn alike(repeated: &Loop, step: &Step, sequences: Vec<Tensor>) -> Scan {
    Scan {
        sequences,
        length: repeated.length,
        trips: Some(step.args[0]),
        reverse: repeated.reverse,
    }
}

/// Traces the body on its own copies of `inputs`, which are returned with its results.
fn trace_body(repeated: &Loop, inputs: [&[Tensor]; 3]) -> (Vec<Tensor>, Vec<Tensor>) {
    let inputs: Vec<Tensor> = inputs.concat().iter().map(|input| input.watch()).collect();
    let results = repeated.body.inline(&inputs);
    (inputs, results)
}

fn pick(tensors: &[Tensor], positions: &[usize]) -> Vec<Tensor> {
    positions.iter().map(|&position| tensors[position]).collect()
}

/// The positions of the tensors that are there, and those tensors.
fn present(tensors: &[Option<Tensor>], first: usize) -> (Vec<usize>, Vec<Tensor>) {
    (first..).zip(tensors).filter_map(|(position, &tensor)| Some((position, tensor?))).unzip()
}

/// Every real part of the state has a derivative, since any trip may pass one to it.
fn seeded_state(state: &[Tensor], seeds: &[Option<Tensor>]) -> (Vec<usize>, Vec<Tensor>) {
    let seed = |(state, seed): (&Tensor, &Option<Tensor>)| {
        (!state.is_index()).then(|| seed.unwrap_or_else(|| state.zeros_like()))
    };
    present(&state.iter().zip(seeds).map(seed).collect::<Vec<_>>(), 0)
}

/// Carries tangents beside the state. Returns the tangent of each real result, by its position.
pub(super) fn forward(
    repeated: &Loop,
    step: &Step,
    tangents: &[Option<Tensor>],
) -> Vec<(usize, Tensor)> {
    let [state, sequences, captured] = parts(repeated, &step.args);
    let [of_state, of_sequences, of_captured] = parts(repeated, tangents);
    let (state_at, of_state) = seeded_state(state, of_state);
    let (sequences_at, of_sequences) = present(of_sequences, state.len());
    let (captured_at, of_captured) = present(of_captured, state.len() + sequences.len());
    let body = &repeated.body;
    let is_real =
        |&result: &usize| body.nodes[body.outputs[result].node].kind == crate::ir::Kind::Real;
    let results_at: Vec<usize> = (0..body.outputs.len()).filter(is_real).collect();

    let scan = alike(repeated, step, [sequences, &of_sequences].concat());
    let (last, outputs) = scan.run(&[state, &of_state].concat(), |carried, items| {
        let ((state, of_state), (items, of_items)) =
            (carried.split_at(state.len()), items.split_at(sequences.len()));
        let (inputs, results) = trace_body(repeated, [state, items, captured]);
        let variables = pick(&inputs, &[&state_at[..], &sequences_at, &captured_at].concat());
        let mut of_next = jvp(
            &pick(&results, &results_at),
            &variables,
            &[of_state, of_items, &of_captured].concat(),
        );
        let of_outputs = of_next.split_off(of_state.len());
        ([&results[..state.len()], &of_next].concat(), of_outputs)
    });
    results_at.into_iter().zip(last.into_iter().skip(state.len()).chain(outputs)).collect()
}

/// Runs the loop to record its states, then backwards with cotangents as the state. Those of
/// captured values are summed along the way. Returns the cotangent of each argument.
pub(super) fn reverse(
    repeated: &Loop,
    step: &Step,
    cotangents: &[Option<Tensor>],
) -> Vec<Option<Tensor>> {
    let mut by_arg = vec![None; step.args.len()];
    if cotangents.iter().all(Option::is_none) {
        return by_arg;
    }
    let [state, sequences, captured] = parts(repeated, &step.args);
    let (state_at, of_state) = seeded_state(state, cotangents);
    let (outputs_at, of_outputs) = present(&cotangents[state.len()..], state.len());
    let active = (state.len()..step.args.len() - 1).filter(|&input| step.active[input + 1]);
    let (sequences_at, captured_at): (Vec<_>, Vec<_>) =
        active.partition(|&input| input < state.len() + sequences.len());

    let (_, history) = alike(repeated, step, sequences.to_vec()).run(state, |state, items| {
        let results = repeated.body.inline(&[state, items, captured].concat());
        (results[..state.len()].to_vec(), state.to_vec())
    });

    let sums: Vec<Tensor> =
        pick(&step.args[1..], &captured_at).iter().map(|t| t.zeros_like()).collect();
    let scan = alike(repeated, step, [&history, sequences, &of_outputs].concat()).reversed();
    let variables_at = [&state_at[..], &captured_at, &sequences_at].concat();
    let (last, of_sequences) = scan.run(&[of_state, sums].concat(), |carried, items| {
        let (of_state, sums) = carried.split_at(state_at.len());
        let (state, rest) = items.split_at(state.len());
        let (items, of_outputs) = rest.split_at(sequences.len());
        let (inputs, results) = trace_body(repeated, [state, items, captured]);
        let seeded = pick(&results, &[&state_at[..], &outputs_at].concat());
        let mut next =
            vjp(&seeded, &pick(&inputs, &variables_at), &[of_state, of_outputs].concat());
        let of_items = next.split_off(carried.len());
        next[of_state.len()..].iter_mut().zip(sums).for_each(|(term, &sum)| *term = sum + *term);
        (next, of_items)
    });
    for (input, cotangent) in variables_at.into_iter().zip(last.into_iter().chain(of_sequences)) {
        by_arg[input + 1] = Some(cotangent);
    }
    by_arg
}
