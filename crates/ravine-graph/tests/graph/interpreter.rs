//! What each primitive means, in the plainest loops and in double precision.

use ravine_graph::ir::{Fold, Graph, Loop, Node, Op, Pass, Primitive, Windows};

/// Every output of a graph, given every input. Indices are whole numbers here.
pub fn interpret(graph: &Graph, inputs: &[Vec<f64>]) -> Vec<Vec<f64>> {
    // A scan has many results, and every other node has one.
    let mut results: Vec<Vec<Vec<f64>>> = Vec::new();
    for node in &graph.nodes {
        let args: Vec<&[f64]> = node.args.iter().map(|&arg| &results[arg][0][..]).collect();
        let shapes: Vec<&[usize]> = node.args.iter().map(|&arg| &*graph.nodes[arg].shape).collect();
        results.push(match &node.primitive {
            &Primitive::Input(input) => vec![inputs[input].clone()],
            Primitive::Scan(repeated) => scan(repeated, &args),
            &Primitive::ScanResult(index) => vec![results[node.args[0]][index].clone()],
            _ => vec![evaluate(node, &args, &shapes)],
        });
    }
    graph.outputs.iter().map(|output| results[output.node][0].clone()).collect()
}

fn position(shape: &[usize], mut index: usize) -> Vec<usize> {
    let mut position = vec![0; shape.len()];
    for axis in (0..shape.len()).rev() {
        (position[axis], index) = (index % shape[axis], index / shape[axis]);
    }
    position
}

/// The row-major index of a position, under NumPy's broadcasting.
fn index(shape: &[usize], position: &[usize]) -> usize {
    let own = &position[position.len() - shape.len()..];
    shape.iter().zip(own).fold(0, |index, (&n, &at)| index * n + if n == 1 { 0 } else { at })
}

fn evaluate(node: &Node, args: &[&[f64]], shapes: &[&[usize]]) -> Vec<f64> {
    let size = node.shape.size();
    let each = |element: &dyn Fn(Vec<usize>) -> f64| -> Vec<f64> {
        (0..size).map(|i| element(position(&node.shape, i))).collect()
    };
    let read = |arg: usize, at: &[usize]| args[arg][index(shapes[arg], at)];
    match &node.primitive {
        &Primitive::Constant(bits) => vec![f64::from_bits(bits)],
        Primitive::Literal(values) => values.to_vec(),
        &Primitive::Iota(first) => (0..size).map(|i| f64::from(first) + i as f64).collect(),
        Primitive::Eye => each(&|at| f64::from(at[0] == at[1])),
        &Primitive::Map(op) => {
            (0..size).map(|i| apply(op, [0, 1, 2].map(|arg| args[arg % args.len()][i]))).collect()
        }
        Primitive::Watch(_) | Primitive::StopGradient | Primitive::Reshape => args[0].to_vec(),
        Primitive::Broadcast => each(&|at| read(0, &at)),
        Primitive::Permute(order) => each(&|at| {
            let mut from = at.clone();
            order.iter().zip(at).for_each(|(&axis, at)| from[axis] = at);
            read(0, &from)
        }),
        &Primitive::Slice { axis, start } => each(&|mut at| {
            at[axis] += start;
            read(0, &at)
        }),
        &Primitive::Concat(axis) => each(&|mut at| {
            let mut part = 0;
            while at[axis] >= shapes[part][axis] {
                at[axis] -= shapes[part][axis];
                part += 1;
            }
            read(part, &at)
        }),
        &Primitive::Reduce(fold) => {
            let op = if fold == Fold::Sum { Op::Add } else { Op::Max };
            let mut totals = vec![fold.identity(); size];
            for (i, &x) in args[0].iter().enumerate() {
                let total = &mut totals[index(&node.shape, &position(shapes[0], i))];
                *total = apply(op, [*total, x, x]);
            }
            totals
        }
        Primitive::MatMul => {
            let (&[.., rows, depth], &[.., columns]) = (shapes[0], shapes[1]) else { panic!() };
            let element = |i: usize| {
                let (row, column, item) = (i / columns, i % columns, i / columns / rows);
                let right = |k: usize| args[1][(item * depth + k) * columns + column];
                (0..depth).map(|k| args[0][row * depth + k] * right(k)).sum()
            };
            (0..size).map(element).collect()
        }
        Primitive::Sparse => {
            let (mut out, width) = (vec![0.0; size], node.shape[1]);
            for ((&row, &column), value) in args[0].iter().zip(args[1]).zip(args[2]) {
                for k in 0..width {
                    out[row as usize * width + k] += value * args[3][column as usize * width + k];
                }
            }
            out
        }
        &Primitive::Convolution(pass, windows) => {
            let filters = if pass == Pass::Outputs { &*node.shape } else { shapes[1] };
            let (mut out, filters) = (vec![0.0; size], filters[filters.len() - 1]);
            for [window, cell, pixel] in cells(windows) {
                for filter in 0..filters {
                    let (weight, output) = (cell * filters + filter, window * filters + filter);
                    match pass {
                        Pass::Outputs => out[output] += args[0][pixel] * args[1][weight],
                        Pass::Images => out[pixel] += args[0][weight] * args[1][output],
                        Pass::Filters => out[weight] += args[0][pixel] * args[1][output],
                    }
                }
            }
            out
        }
        &Primitive::Pool { windows, spreads } => {
            let (mut out, channels) = (vec![0.0; size], windows.images[3]);
            let mut taken = vec![Vec::<usize>::new(); windows.count() * channels];
            for [window, cell, pixel] in cells(windows) {
                let pixels = &mut taken[window * channels + cell % channels];
                match (args.get(1), pixels.first_mut()) {
                    (Some(guide), Some(best)) if guide[pixel] > guide[*best] => *best = pixel,
                    (Some(_), Some(_)) => {}
                    _ => pixels.push(pixel),
                }
            }
            for (pooled, pixels) in taken.iter().enumerate() {
                for &pixel in pixels {
                    let (to, from) = if spreads { (pixel, pooled) } else { (pooled, pixel) };
                    out[to] += args[0][from];
                }
            }
            out
        }
        other => panic!("{other:?} has no value of its own"),
    }
}

/// Each number of each window that is not padding: the window, and where the number lies in it
/// and in the images.
fn cells(windows: Windows) -> impl Iterator<Item = [usize; 3]> {
    let Windows { images, size, stride, pad } = windows;
    let ([down, across], numbers) = (windows.grid(), windows.numbers());
    (0..windows.count() * numbers).filter_map(move |i| {
        let at = position(&[images[0], down, across, size[0], size[1], images[3]], i);
        let along = |k: usize| {
            (at[1 + k] * stride[k] + at[3 + k]).checked_sub(pad[k]).filter(|&x| x < images[1 + k])
        };
        Some([i / numbers, i % numbers, index(&images, &[at[0], along(0)?, along(1)?, at[5]])])
    })
}

fn scan(repeated: &Loop, args: &[&[f64]]) -> Vec<Vec<f64>> {
    let &Loop { ref body, carried, sequences, length, reverse } = repeated;
    let trips = args[0][0] as usize;
    let mut results: Vec<Vec<f64>> = args[1..=carried].iter().map(|state| state.to_vec()).collect();
    for output in &body.outputs[carried..] {
        results.push(vec![0.0; length * body.nodes[output.node].shape.size()]);
    }
    for trip in 0..trips {
        let at = if reverse { trips - 1 - trip } else { trip };
        let (read, captured) = args[1 + carried..].split_at(sequences);
        let mut inputs = results[..carried].to_vec();
        inputs
            .extend(read.iter().map(|all| all.chunks(all.len() / length).nth(at).unwrap().into()));
        inputs.extend(captured.iter().map(|value| value.to_vec()));
        for (index, value) in interpret(body, &inputs).iter().enumerate() {
            let start = if index < carried { 0 } else { at * value.len() };
            results[index][start..][..value.len()].copy_from_slice(value);
        }
    }
    results
}

fn apply(op: Op, [a, b, c]: [f64; 3]) -> f64 {
    match op {
        Op::Max | Op::Min if a.is_nan() || b.is_nan() => f64::NAN,
        Op::Copy | Op::ToReal => a,
        Op::Neg => -a,
        Op::Abs => a.abs(),
        Op::Sign => a.signum() * f64::from(a != 0.0),
        Op::Floor => a.floor(),
        Op::Relu => apply(Op::Max, [a, 0.0, 0.0]),
        Op::Sqrt => a.sqrt(),
        Op::Exp => a.exp(),
        Op::Expm1 => a.exp_m1(),
        Op::Log => a.ln(),
        Op::Log1p => a.ln_1p(),
        Op::Tanh => a.tanh(),
        Op::Sigmoid => 1.0 / (1.0 + (-a).exp()),
        Op::Softplus => a.max(0.0) + (-a.abs()).exp().ln_1p(),
        Op::Erf => libm::erf(a),
        Op::Sin => a.sin(),
        Op::Cos => a.cos(),
        Op::Atan => a.atan(),
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a * b,
        Op::Div => a / b,
        Op::Pow => a.powf(b),
        Op::Max => a.max(b),
        Op::Min => a.min(b),
        Op::Less => f64::from(a < b),
        Op::Equal => f64::from(a == b),
        Op::Random => Op::random(a as u32, b as u32).into(),
        Op::Select if a > 0.0 => b,
        Op::Select => c,
        _ => panic!("only the compiler makes {op:?}"),
    }
}
