use ravine_graph::{Dtype, Params, Tensor};
use ravine_nn::recurrent::{Outputs, Rnn, Stack, Window};
use ravine_nn::{Conv, Dense, Distribution, Init, Layer, Mode, Pool};

use crate::{assert_close, evaluate, wiggles};

const INIT: Init = Init::Lecun(Distribution::Normal);
const STEPS: usize = 13;

#[test]
fn each_padded_row_gets_what_the_plain_layers_give_it_alone() {
    for (size, stride, pad) in [(3, 1, 0), (3, 1, 1), (4, 3, 1), (2, 2, 3), (1, 1, 0)] {
        let mut params = Params::new(Dtype::F64, 0);
        let dense = Dense::new(&mut params, "dense", 2, 3);
        params[dense.bias].assign([1.0, -2.0, 3.0]);
        let conv = Conv { stride, pad, ..Conv::new(&mut params, "conv", [size, 3, 4], INIT) };
        let rnn = Rnn::new(&mut params, "rnn", [4, 2], INIT);
        let stack = Stack::new(2, Outputs::Last)
            .then_each_step(dense)
            .then_sliding(conv, Window { size, stride, pad: [pad; 2] }, 3)
            .then_sliding(Pool::Max(2), Window { size: 2, stride: 2, pad: [0; 2] }, 4)
            .then(rnn);
        for steps in 1..=STEPS {
            let found = evaluate(&params, || {
                let x = Tensor::constant([steps, 2], &wiggles(2 * steps));
                let filled = |x: Tensor, least: usize| x.pad(1, 0, least.saturating_sub(x.dim(1)));
                let y =
                    conv.apply(filled(dense.apply(x).unsqueeze(0), size.saturating_sub(2 * pad)));
                let plain = Stack::new(4, Outputs::Last).then(rnn);
                let marked = Tensor::concat(&[x, Tensor::full([steps, 1], 1.0)], 1);
                let run = |x: Tensor| stack.forward(x.unsqueeze(0), Mode::Predict);
                let expected = plain.forward(filled(y, 2).max_pool(2), Mode::Predict);
                vec![expected, run(x), run(marked.pad(0, 0, STEPS - steps))]
            });
            let case = format!("{steps} steps, {size} {stride} {pad}");
            assert_close(&found[1], &found[0], 1e-12, &case);
            assert_close(&found[2], &found[0], 1e-12, &case);
        }
    }
}

#[test]
fn a_residual_adds_its_branch_at_each_step() {
    let mut params = Params::new(Dtype::F64, 0);
    let rnn = Rnn::new(&mut params, "rnn", [2, 2], INIT);
    let branch = || Stack::new(2, Outputs::Every).then(rnn);
    let found = evaluate(&params, || {
        let x = Tensor::constant([3, 5, 2], &wiggles(30));
        let residual = Stack::new(2, Outputs::Every).then_residual(branch());
        vec![
            residual.forward(x, Mode::Train),
            x.reshape([15, 2]) + branch().forward(x, Mode::Train),
        ]
    });
    assert_eq!(found[0], found[1]);
}
