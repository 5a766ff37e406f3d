//! Minibatch training: its rows, its statistics, and what a step costs.

use rand::{RngExt, SeedableRng};
use ravine_graph::{Array, Dtype, Param, Params, Random, Role, Tensor};
use ravine_nn::loss::cross_entropy;
use ravine_nn::{Dense, Dropout, Layer, Mode};
use ravine_optim::rules::{Adam, Sgd, average, clip_norm};
use ravine_optim::{Dataset, Field, Rule, Schedule, SparseRows, Trainer};

fn uniform(count: usize, seed: u64) -> Vec<f64> {
    let mut random = Random::seed_from_u64(seed);
    (0..count).map(|_| random.random_range(-1.0..1.0)).collect()
}

fn labelled(x: impl Into<Field<'static>>, classes: u32) -> Dataset<'static> {
    let x: Field = x.into();
    let labels: Vec<u32> = (0..x.rows() as u32).map(|row| row % classes).collect();
    Dataset::new([x, Array::new([labels.len()], labels).unwrap().into()]).unwrap()
}

fn network(params: &mut Params, widths: [usize; 3]) -> impl Fn(Tensor, Tensor) -> Tensor + use<> {
    let hidden = Dense::new(params, "hidden", widths[0], widths[1]);
    let output = Dense::new(params, "output", widths[1], widths[2]);
    move |x, y| {
        let features = Dropout(0.1).forward(hidden.apply(x).relu(), Mode::Train);
        cross_entropy(output.apply(features), y).mean()
    }
}

/// `½ mean (w - y)²`, which is strongly convex. Its excess over the minimum is `½ |w - ȳ|²`.
struct Centroid {
    data: Dataset<'static>,
    mean: Vec<f64>,
}

impl Centroid {
    const ROWS: usize = 64;
    const WIDTH: usize = 200;

    fn new() -> Self {
        let points = uniform(Self::ROWS * Self::WIDTH, 0);
        let mean = |at| points[at..].iter().step_by(Self::WIDTH).sum::<f64>() / Self::ROWS as f64;
        let mean = (0..Self::WIDTH).map(mean).collect();
        let data = Dataset::new([Array::new([Self::ROWS, Self::WIDTH], points).unwrap()]).unwrap();
        Self { data, mean }
    }

    fn trainer(rule: impl Rule + 'static) -> (Params, Param, Trainer<'static>) {
        let mut params = Params::new(Dtype::F64, 0);
        let w = params.add("w", [Self::WIDTH], Role::Weight);
        let loss = move |y: Tensor| 0.5 * (y - w).square().sum_over(1).mean();
        (params, w, Trainer::new(loss, rule))
    }

    fn excess(&self, w: &[f64]) -> f64 {
        0.5 * w.iter().zip(&self.mean).map(|(w, mean)| (w - mean).powi(2)).sum::<f64>()
    }

    /// The excess of the last and the averaged point after 100, 1,000 and 10,000 online steps on
    /// rows drawn independently.
    fn online(&self, lr: f64, schedule: Schedule) -> [[f64; 2]; 3] {
        let (mut params, w, trainer) = Self::trainer(Sgd::new(lr).then(average(1.0)));
        let (mut trainer, mut random) = (trainer.with_schedule(schedule), Random::seed_from_u64(1));
        [100, 900, 9000].map(|steps| {
            let rows: Vec<u32> =
                (0..steps).map(|_| random.random_range(0..Self::ROWS as u32)).collect();
            trainer.epoch(&mut params, &self.data.select(rows).unwrap(), 1, |_| true).unwrap();
            [&params, &trainer.result(&params)].map(|point| self.excess(&point[w].to_vec()))
        })
    }
}

#[test]
fn an_epoch_is_a_fresh_partition_with_its_short_batch() {
    let data = Centroid::new().data;
    let epoch =
        |seed| data.shuffled(seed).batches(10).map(|b| b.positions().to_vec()).collect::<Vec<_>>();
    assert_eq!(epoch(0).iter().map(Vec::len).collect::<Vec<_>>(), [10, 10, 10, 10, 10, 10, 4]);
    let mut rows = epoch(0).concat();
    rows.sort_unstable();
    assert_eq!(rows, data.all().positions());
    assert_ne!(epoch(0), epoch(1));
    let some = data.select((0..43).collect::<Vec<_>>()).unwrap();
    assert_eq!(some.chunks(16).map(|b| b.positions().len()).collect::<Vec<_>>(), [16, 16, 8, 2, 1]);
}

#[test]
fn the_minibatch_gradient_is_unbiased() {
    let problem = Centroid::new();
    // From zero, one step at rate 1 lands on minus the gradient. The full one is minus the mean.
    let (mut params, w, mut trainer) = Centroid::trainer(Sgd::new(1.0));
    let (draws, size) = (4000, 4);
    let mut mean = vec![0.0; Centroid::WIDTH];
    for seed in 0..draws {
        params[w].assign(std::iter::repeat(0.0));
        trainer
            .step(&mut params, problem.data.shuffled(seed).batches(size).next().unwrap())
            .unwrap();
        mean.iter_mut().zip(params[w].iter()).for_each(|(sum, w)| *sum += w / draws as f64);
    }
    let sampling_noise = 0.5 * Centroid::WIDTH as f64 / 3.0 / (draws as usize * size) as f64;
    assert!(problem.excess(&mean) < 1.5 * sampling_noise);

    params[w].assign(std::iter::repeat(0.0));
    trainer.epoch(&mut params, &problem.data.all(), usize::MAX, |_| true).unwrap();
    assert!(problem.excess(&params[w].to_vec()) < 1e-28);
}

#[test]
fn robbins_monro_rates_converge() {
    for power in [0.6, 0.75] {
        let excess = Centroid::new().online(0.5, Schedule::inverse(power, 1.0));
        for pair in excess.windows(2) {
            let ([last, mean], [later_last, later_mean]) = (pair[0], pair[1]);
            assert!(later_last < last / 2.0, "{power}: {excess:?}");
            assert!(later_mean < mean / 10f64.sqrt(), "{power}: {excess:?}");
        }
    }
}

#[test]
fn a_constant_rate_stalls_at_its_noise_floor() {
    for lr in [0.2, 0.02] {
        // The stationary variance is η σ² / (2 - η) in each coordinate, with σ² = ⅓.
        let floor = 0.5 * Centroid::WIDTH as f64 * lr / (2.0 - lr) / 3.0;
        for [last, _] in &Centroid::new().online(lr, Schedule::constant())[1..] {
            assert!((0.7..1.3).contains(&(last / floor)), "{lr}: {last} against {floor}");
        }
    }
}

#[test]
fn threads_and_pauses_change_no_bit() {
    let data = labelled(Array::new([300, 203], uniform(300 * 203, 2)).unwrap(), 7);
    let train = |threads, pause_every: u64| {
        let mut params = Params::seeded(5);
        let rule = clip_norm(0.5).then(Adam::new(1e-2));
        let mut trainer =
            Trainer::new(network(&mut params, [203, 301, 7]), rule).with_threads(threads);
        let mut epochs = Vec::new();
        while epochs.len() < 2 {
            let (rows, end) =
                (data.shuffled(epochs.len() as u64), trainer.progress().steps + pause_every);
            epochs.extend(trainer.epoch(&mut params, &rows, 128, |now| now.steps < end).unwrap());
        }
        (params, epochs)
    };
    let alone = train(1, 100);
    for (threads, pause_every) in [(2, 100), (3, 1), (16, 2)] {
        assert!(train(threads, pause_every) == alone, "{threads} threads");
    }
}

#[test]
fn a_warm_step_allocates_nothing() {
    let data = labelled(Array::new([150, 100], uniform(15_000, 3)).unwrap(), 3);
    let mut params = Params::seeded(0);
    let rule = clip_norm(1.0).then(Adam::new(1e-3)).then(average(0.99));
    let mut trainer = Trainer::new(network(&mut params, [100, 256, 3]), rule).with_threads(2);
    let rows = data.shuffled(0);
    let mut epoch = || assert!(trainer.epoch(&mut params, &rows, 64, |_| true).unwrap().is_some());
    epoch();
    assert_eq!(allocation_counter::measure(epoch).count_total, 0);
}

#[test]
fn sparse_rows_train_as_dense_ones_do() {
    let (rows, width) = (50, 40);
    let dense: Vec<f64> =
        uniform(rows * width, 4).iter().map(|&x| if x > 0.7 { x } else { 0.0 }).collect();
    let entries = || dense.iter().enumerate().filter(|entry| *entry.1 != 0.0);
    let starts: Vec<usize> =
        (0..=rows).map(|row| entries().filter(|e| e.0 < row * width).count()).collect();
    let (columns, values): (Vec<u32>, Vec<f64>) =
        entries().map(|(at, &x)| ((at % width) as u32, x)).unzip();
    let values = Array::new([values.len()], values).unwrap();
    let sparse = SparseRows::new(width, starts, columns, values).unwrap();

    let train = |data: Dataset| {
        let mut params = Params::new(Dtype::F64, 0);
        let mut trainer = Trainer::new(network(&mut params, [width, 9, 3]), Sgd::new(0.5));
        for epoch in 0..5 {
            trainer.epoch(&mut params, &data.shuffled(epoch), 16, |_| true).unwrap();
        }
        params.iter().flat_map(|param| params[param].iter()).collect::<Vec<_>>()
    };
    let wanted = train(labelled(Array::new([rows, width], dense.clone()).unwrap(), 3));
    assert!(train(labelled(sparse, 3)).iter().zip(wanted).all(|(a, b)| (a - b).abs() < 1e-12));
}

#[test]
fn a_label_out_of_range_is_an_error() {
    let data = labelled(Array::new([8, 2], uniform(16, 0)).unwrap(), 4);
    let mut params = Params::seeded(0);
    let mut trainer = Trainer::new(network(&mut params, [2, 2, 3]), Sgd::new(0.1));
    let error = trainer.epoch(&mut params, &data.all(), 8, |_| true).unwrap_err();
    assert_eq!(error.to_string(), "a label or index is 3, but only 0 to 2 exist");
}
