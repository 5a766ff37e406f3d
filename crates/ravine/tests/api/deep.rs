use ravine::data::{Column, Images, Source, Table};
use ravine::{Data, Metric, Model, Settings, Training};

use crate::common::*;

/// Grey noise with a bright bar somewhere, which lies flat or stands upright.
pub fn bars(seed: u64, rows: usize) -> Data {
    const SIDE: usize = 10;
    let byte = |x: f64| (40.0 * (x + 1.0)) as u8;
    let mut pixels: Vec<u8> = noise(seed, rows * SIDE * SIDE).into_iter().map(byte).collect();
    for (row, image) in pixels.chunks_mut(SIDE * SIDE).enumerate() {
        let corner = usize::from(image[0] % 6) * SIDE + usize::from(image[1] % 6);
        (0..4).for_each(|along| image[corner + along * [1, SIDE][row % 2]] = 255);
    }
    let labels = Column::numbers("y", (0..rows).map(|row| (row % 2) as f64).collect());
    let images = Images { source: "bars".into(), shape: vec![SIDE; 2], pixels: pixels.into() };
    Data { labels: Table::new("labels", vec![labels]).ok(), ..Source::Images(images).into() }
}

fn score(data: &[Data; 2], text: &str, metric: Metric) -> f64 {
    let run = Training::new(&data[0], &settings(text)).test(&data[1]).run(&mut ()).unwrap();
    run.test.get(metric).unwrap()
}

#[test]
fn the_preset_finds_a_shape_wherever_it_lies() {
    let accuracy = score(&[bars(0, 200), bars(1, 200)], "model cnn; epochs 10", Metric::Accuracy);
    assert!(accuracy > 0.97, "{accuracy}");
}

#[test]
fn every_layer_resumes_and_reloads_bit_for_bit_on_any_threads() {
    let data = bars(0, 150);
    let model = "model batchnorm conv(8, 3, pad=1) maxpool(2) residual(conv(8, 3, pad=1) batchnorm \
                 relu) layernorm conv(6, 2, stride=2, pad=1) avgpool(2); epochs 3; batch_size 64";
    for more in ["patience none", "average 0.9", "optimizer schedule-free"] {
        let settings = settings(&format!("{model}; {more}"));
        let whole = Model::fit(&data, &settings).unwrap();
        let first = Training::new(&data, &settings).run(&mut StopAfter(4)).unwrap().model;
        let loaded = Model::from_bytes(&first.to_bytes()).unwrap();
        let threaded = Settings::default().with("threads", 2).unwrap();
        let threaded = threaded.with("diagnose", "none").unwrap();
        let resumed = Training::new(&data, &threaded).resume(&loaded).run(&mut ()).unwrap().model;
        assert!(resumed.to_bytes() == whole.to_bytes(), "{more}");

        let reloaded = Model::from_bytes(&whole.to_bytes()).unwrap();
        let scores =
            |model: &Model, data: &Data| model.predict(&data.inputs).unwrap().into_scores();
        assert_eq!(scores(&reloaded, &data), scores(&whole, &data));
        // Frozen statistics make a row's answer its own.
        assert_close(&scores(&whole, &bars(0, 1)), &scores(&whole, &data)[..2], 1e-5);
    }
}

#[test]
fn averaged_weights_get_statistics_of_their_own() {
    // So high a rate keeps the weights, and the bias that the norm removes, far from their mean.
    let data = [0, 1].map(|seed| problem(seed, 640, |a, b, _| a - b));
    let text = "model dense(8) batchnorm; optimizer adam; lr 0.3; schedule constant; average 1; \
                valid 0; epochs 5; batch_size 64; loss squared";
    let rmse = score(&data, text, Metric::Rmse);
    assert!(rmse < 0.2, "{rmse}");
}

#[test]
fn fifty_residual_layers_learn_as_well_as_two_plain_ones() {
    let data = [chequer(0, 1000), chequer(1, 1000)];
    let accuracy =
        |model: &str| score(&data, &format!("model {model}; epochs 12"), Metric::Accuracy);
    let deep = format!("dense(24) {}", "residual(dense(24) relu dense(24)) ".repeat(25));
    let (deep, shallow) = (accuracy(&deep), accuracy("dense(24) relu dense(24) relu"));
    assert!(shallow > 0.85 && deep > shallow - 0.015, "{deep} against {shallow}");
}

#[test]
fn a_layer_that_does_not_fit_is_named_with_the_cause() {
    for (model, cause) in [
        ("conv(4, 11)", "a window of 11 does not fit in a length of 10"),
        ("dense(4) maxpool(2)", "it reads images"),
        ("residual(conv(1, 3))", "must keep a row's shape [10, 10, 1], not give [8, 8, 1]"),
        ("conv(1, 3) layernorm", "one channel"),
        ("conv(4000000000, 4000000000)", "over the limit"),
    ] {
        assert_says(&failure(&bars(0, 4), &format!("model {model}")), &["layer", cause]);
    }
}
