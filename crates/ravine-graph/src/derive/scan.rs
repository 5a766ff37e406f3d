//! The derivatives of a loop, which are loops.

use super::pullback::{Needs, Pullback};
use super::{Step, jvp};
use crate::ir::{Id, Loop, Primitive};
use crate::trace::{emit, fail};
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

/// Runs backwards with cotangents as the state, reading what the loop itself recorded. Cotangents of
/// captured values are sums over the trips, and as much of each as can be is left until after the
/// loop. Returns the cotangent of each argument.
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
    let variables: Vec<usize> = state_at.iter().copied().chain(active).collect();
    let pullback = match Pullback::new(repeated, &[&state_at[..], &outputs_at].concat(), &variables)
    {
        Ok(pullback) => pullback,
        Err(error) => return vec![Some(fail(error.to_string()))],
    };

    let mut found = variables.into_iter().zip(pullback.cotangents.iter().copied());
    let of_last: Vec<_> = found.by_ref().take(state_at.len()).collect();
    let (of_items, of_captured): (Vec<_>, Vec<_>) = found
        .filter(|&(_, id)| !pullback.is_zero(id))
        .partition(|&(input, _)| input < state.len() + sequences.len());
    let mut needs = Needs::default();
    of_captured.iter().for_each(|&(_, id)| pullback.plan_total(id, &mut needs));

    // The nodes whose values for all trips are already there.
    let (graph, nodes) = (&pullback.graph, &pullback.graph.nodes);
    let node_of = |input| nodes.iter().position(|node| node.primitive == Primitive::Input(input));
    let inputs = |first: usize, tensors: &[Tensor]| -> Vec<(Id, Tensor)> {
        (first..)
            .zip(tensors)
            .filter_map(|(input, &tensor)| Some((node_of(input)?, tensor)))
            .collect()
    };
    let first_seed = step.args.len() - 1;
    let mut given = inputs(state.len(), sequences);
    given.extend(inputs(first_seed + of_state.len(), &of_outputs));
    let next: Vec<Id> = of_last.iter().map(|it| it.1).collect();
    let mut stacked: Vec<Id> = of_items.iter().map(|it| it.1).chain(needs.stacked).collect();
    let needed = pullback.needed_for([&next[..], &needs.running, &stacked].concat());
    for &(id, result) in pullback.recorded.iter().filter(|&&(id, _)| needed[id]) {
        let shape = nodes[id].shape.inserting(0, repeated.length);
        if given.iter().all(|it| it.0 != id) {
            given.push((
                id,
                emit(Primitive::ScanResult(result), &[step.value], shape, nodes[id].kind),
            ));
        }
    }
    let factors = stacked.split_off(of_items.len());
    stacked.extend(factors.into_iter().filter(|&id| given.iter().all(|it| it.0 != id)));

    let sums: Vec<Tensor> =
        needs.running.iter().map(|&id| Tensor::full(nodes[id].shape, 0.0)).collect();
    let scan = alike(repeated, step, given.iter().map(|it| it.1).collect()).reversed();
    let (last, stacks) = scan.run(&[&of_state[..], &sums].concat(), |carried, items| {
        let (of_state, sums) = carried.split_at(state_at.len());
        let mut known: Vec<_> = given.iter().map(|it| it.0).zip(items.iter().copied()).collect();
        known.extend(inputs(state.len() + sequences.len(), captured));
        known.extend(inputs(first_seed, of_state));
        let mut values =
            graph.inline_nodes(&[&next[..], &needs.running, &stacked].concat(), &known);
        let stacked = values.split_off(carried.len());
        values[next.len()..].iter_mut().zip(sums).for_each(|(term, &sum)| *term = sum + *term);
        (values, stacked)
    });

    let running: Vec<_> =
        needs.running.iter().copied().zip(last[next.len()..].iter().copied()).collect();
    given.extend(stacked.into_iter().zip(stacks.iter().copied()));
    let find =
        |all: &[(Id, Tensor)], id| all.iter().find(|it| it.0 == id).expect("it was planned").1;
    for ((input, _), &cotangent) in of_last.iter().zip(&last).chain(of_items.iter().zip(&stacks)) {
        by_arg[input + 1] = Some(cotangent);
    }
    for (input, id) in of_captured {
        by_arg[input + 1] =
            Some(pullback.total(id, &|id| find(&running, id), &|id| find(&given, id)));
    }
    by_arg
}
