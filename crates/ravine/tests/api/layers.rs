//! One table of models, which between them have every kind of layer.

use ravine::settings::LayerSpec;
use ravine::{Data, Model};

use crate::common::*;
use crate::deep::bars;
use crate::sequences::{rises, uneven, walks};

type Make = fn() -> Data;

const TABLE: Make = || chequer(0, 24);
const IMAGES: Make = || bars(0, 12);
const SERIES: Make = || walks(0, &uneven(12), rises);

/// Sizes are odd or extreme, and a layer with weights comes alone, so that it fills its file.
const MODELS: &[(Make, &str)] = &[
    (TABLE, "linear"),
    (TABLE, "dense(1) relu tanh sigmoid gelu silu selu leaky-relu(0.2) dropout(0.5)"),
    (TABLE, "ramps(37)"),
    (TABLE, "ensemble(1)"),
    (TABLE, "ramps(1) ensemble(7) dense(3) relu dropout(0.1)"),
    (TABLE, "layernorm"),
    (TABLE, "batchnorm"),
    (TABLE, "residual(residual(dense(2)))"),
    (IMAGES, "conv(5, 1)"),
    (IMAGES, "conv(1, 7, stride=3, pad=2) maxpool(2)"),
    (IMAGES, "batchnorm avgpool(5)"),
    (IMAGES, "pixels(permute=3) rnn(1)"),
    (SERIES, "gru(7)"),
    (SERIES, "lstm(7)"),
    (SERIES, "conv(1, 9, pad=causal) residual(rnn(1))"),
    (SERIES, "orthogonal(1, by=givens(9))"),
    (SERIES, "orthogonal(7, by=givens(1))"),
    (SERIES, "orthogonal(5, by=projection)"),
    (SERIES, "orthogonal(5, by=riemannian)"),
    (SERIES, "orthogonal(5, by=exp)"),
    (SERIES, "hippo(1, order=9)"),
    (SERIES, "hippo(3, order=2, measure=lagt)"),
    (SERIES, "hippo(1, order=5, measure=legt, window=2 3 9, feedback=true)"),
    (SERIES, "ssm(1, order=64)"),
    (SERIES, "ssm(7, order=2)"),
    (SERIES, "shares(1, order=9, window=2 3 5)"),
    (SERIES, "shares(33, order=1)"),
];

#[test]
fn the_table_has_every_kind_of_layer() {
    let words: Vec<_> = MODELS.iter().flat_map(|(_, model)| model.split([' ', '('])).collect();
    for name in LayerSpec::names() {
        assert!(words.contains(&name), "no model has `{name}`");
    }
}

#[test]
fn each_trains_and_reopens_without_its_training_state() {
    for (make, layers) in MODELS {
        let data = make();
        let model = Model::fit(&data, &settings(&format!("model {layers}; epochs 2"))).unwrap();
        let bytes = model.clone().without_training_state().to_bytes();
        let opened = Model::from_bytes(&bytes).unwrap_or_else(|why| panic!("{layers}: {why}"));
        let [before, after] =
            [model, opened].map(|it| it.predict(&data.inputs).unwrap().into_scores());
        assert_eq!(before, after, "{layers}");
    }
}
