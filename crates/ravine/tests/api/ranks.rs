//! Training among ranks, with a thread for each and channels between them.

use std::cell::Cell;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use ravine::data::{Column, Source, SparseRows, Table};
use ravine::graph::{self, Real, Runner, Scan, Share, trace};
use ravine::prelude::*;
use ravine::ranks::{Ranks, together};
use ravine::{Data, Error, Model, Observer, Run, Settings, Stop, Training};

use crate::common::*;
use crate::deep::bars;
use crate::sequences::{delayed, rises, uneven, walks};

struct Thread {
    rank: usize,
    to: Vec<Sender<Vec<f64>>>,
    from: Vec<Receiver<Vec<f64>>>,
    /// How many sums it has made.
    sums: Cell<usize>,
    /// What it adds to every long sum, as a faulty machine might.
    error: Cell<f64>,
}

impl Thread {
    fn sum<T: Real>(&self, terms: &[T], sums: &mut [T]) -> graph::Result<()> {
        self.sums.update(|sums| sums + 1);
        for (rank, to) in self.to.iter().enumerate() {
            let terms = terms.iter().map(|term| term.to_f64()).collect();
            to.send(terms).map_err(|_| graph::Error::RankLost(rank))?;
        }
        let mut total = vec![if sums.len() > 50 { self.error.get() } else { 0.0 }; sums.len()];
        for (rank, from) in self.from.iter().enumerate() {
            let terms = from.recv().map_err(|_| graph::Error::RankLost(rank))?;
            assert_eq!(terms.len(), total.len(), "the ranks are making different sums");
            total.iter_mut().zip(terms).for_each(|(total, term)| *total += term);
        }
        sums.iter_mut().zip(total).for_each(|(sum, total)| *sum = T::from_f64(total));
        Ok(())
    }
}

impl Ranks for Thread {
    fn rank(&self) -> usize {
        self.rank
    }
    fn count(&self) -> usize {
        self.to.len()
    }
    fn sum_f32(&self, terms: &[f32], sums: &mut [f32]) -> graph::Result<()> {
        self.sum(terms, sums)
    }
    fn sum_f64(&self, terms: &[f64], sums: &mut [f64]) -> graph::Result<()> {
        self.sum(terms, sums)
    }
}

/// What `work` gives on each of so many ranks.
fn among<T: Send>(count: usize, work: impl Fn(&Thread) -> T + Sync) -> Vec<T> {
    let new = |rank| Thread { rank, to: vec![], from: vec![], sums: 0.into(), error: 0.0.into() };
    let mut ranks: Vec<_> = (0..count).map(new).collect();
    for pair in 0..count * count {
        let (to, from) = channel();
        ranks[pair / count].to.push(to);
        ranks[pair % count].from.push(from);
    }
    std::thread::scope(|scope| {
        let start = |rank: Thread| scope.spawn(|| work(&{ rank }));
        let threads: Vec<_> = ranks.into_iter().map(start).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

fn run(ranks: &Thread, data: &Data, settings: &Settings) -> ravine::Result<Run> {
    Training::new(data, settings).run_among(ranks, &mut ())
}

/// Every weight and statistic, and then the curves.
fn numbers(model: &Model) -> Vec<f64> {
    let (weights, epochs) = (model.weights(), &model.history().epochs);
    let curves =
        epochs.iter().flat_map(|it| [it.loss, it.valid_loss.unwrap_or(0.0), it.gradient_norm]);
    weights.iter().flat_map(|param| weights[param].iter()).chain(curves).collect()
}

#[track_caller]
fn assert_equals_one_process(data: &Data, settings: &Settings, count: usize, tolerance: f64) {
    let settings = &settings.clone().with("diagnose", "none").unwrap();
    let alone = Model::fit(data, settings).unwrap();
    let models = among(count, |ranks| run(ranks, data, settings).unwrap().model);
    assert!(models.iter().all(|model| model.to_bytes() == models[0].to_bytes()));
    assert_close(&numbers(&models[0]), &numbers(&alone), tolerance);
}

#[test]
fn any_number_of_ranks_equals_one_process() {
    // Batches of 37 divide by no count, and the last has 2 rows, which do not always go round.
    let text = "model dense(9) batchnorm relu dropout(0.3) dense(7) batchnorm tanh dropout(0.1); \
                optimizer momentum; lr 0.05; batch_size 37; epochs 3; valid 0; patience none";
    let (data, settings) = (chequer(0, 150), settings(text));
    for count in [2, 3, 5, 36] {
        assert_equals_one_process(
            &data,
            &settings.clone().with("dtype", "f64").unwrap(),
            count,
            1e-9,
        );
    }
    assert_equals_one_process(&data, &settings, 3, 1e-3);
}

#[test]
fn every_kind_of_run_on_a_table_equals_one_process() {
    let weighted =
        Data { weights: Some(noise(9, 700).iter().map(|w| w + 1.0).collect()), ..chequer(0, 700) };
    for text in [
        "model mlp; valid 0.5",
        "model dense(8) batchnorm relu; optimizer sgd; average 0.9; clip norm(0.1); schedule plateau",
        "class_weight balanced; batch_size full; optimizer rprop",
        "init pretrain(epochs=2); task regress; loss huber",
    ] {
        assert_equals_one_process(
            &weighted,
            &settings(&format!("{text}; epochs 3; dtype f64")),
            3,
            1e-8,
        );
    }
}

#[test]
fn images_sequences_and_sparse_rows_equal_one_process() {
    let cells = (
        (0..=60).map(|row| 2 * row).collect(),
        (0..120).map(|at| at % 2 * 20 + at % 19).collect::<Vec<u32>>(),
        noise(0, 120),
    );
    let labels = Table::new("labels", vec![Column::numbers("y", noise(1, 60))]).ok();
    let sparse = Data { labels, ..Source::Sparse(SparseRows::new("sparse", cells, 40)).into() };
    let recurrent = "dense(4) batchnorm dropout(0.2) gru(5) dropout(0.2) lstm(4) dropout(0.2)";
    for (data, model) in [
        (bars(0, 60), "conv(4, 3) maxpool(2) residual(batchnorm dropout(0.2) layernorm) relu"),
        (walks(0, &uneven(60), rises), recurrent),
        (walks(0, &uneven(60), delayed), recurrent),
        (walks(0, &uneven(60), rises), "orthogonal(6, by=riemannian) hippo(4, order=3)"),
        (walks(0, &uneven(60), rises), "conv(3, 2, pad=causal) residual(gru(3) dropout(0.2))"),
        (walks(0, &uneven(60), rises), "shares(8) dropout(0.2)"),
        (sparse, "dense(5) relu dropout(0.2)"),
    ] {
        let text = format!(
            "model {model}; optimizer sgd; lr 0.1; batch_size 7; valid 0.3; epochs 2; dtype f64"
        );
        assert_equals_one_process(&data, &settings(&text), 3, 1e-9);
    }
}

#[test]
fn a_step_makes_one_sum_and_three_more_for_each_batchnorm() {
    let sums = among(2, |ranks| {
        let mut params = Params::seeded(0);
        let layers = Sequential::default()
            .then(Dense::new(&mut params, "dense", 1, 4))
            .then(ravine::nn::BatchNorm::new(&mut params, "norm", 4));
        let loss = |x: Tensor| layers.forward(x, Mode::Train).tanh().mean();
        let data = Dataset::new([Array::new([8, 1], noise(0, 8)).unwrap()]).unwrap();
        let mut trainer = Trainer::new(loss, Adam::new(0.1)).with_ranks(ranks);
        trainer.epoch(&mut params, &data.all(), 8, |_| true).unwrap();
        ranks.sums.get()
    });
    assert_eq!(sums, [4, 4]);
}

#[test]
fn a_sum_over_ranks_has_derivatives_of_any_order_but_not_in_a_loop() {
    let found = among(3, |ranks| {
        let cube = |x: Tensor| Tensor::sum_over_ranks(&[x])[0].pow(3.0).part_of_mean();
        let graph = trace(|| {
            Share::new(ranks, 3).declare();
            let x = Tensor::input([]);
            let slope = grad(cube(x), x);
            vec![slope, graph::jvp(&[slope], &[x], &[1.0.into()])[0]]
        });
        let mut runner = Runner::new(graph.unwrap().compile(Dtype::F64, 1));
        runner.input(0).assign([1.0 + ranks.rank as f64]);
        runner.run_among(ranks, &[], &mut []).unwrap();

        let looped = trace(|| {
            Share::new(ranks, 3).declare();
            Scan::times(2).run(&[Tensor::input([])], |state, _| (vec![cube(state[0])], vec![])).0
        });
        assert_says(&looped.unwrap_err().to_string(), &["cannot sum over ranks"]);
        [0, 1].map(|output| runner.output(output).get(0))
    });
    // The function is s³ at s = 1 + 2 + 3, and the direction raises s by 3.
    assert_close(found.as_flattened(), &[108.0; 6], 1e-10);
}

/// Wants a checkpoint at every step, and keeps the last.
struct Keep(Option<Model>);

impl Observer for Keep {
    fn checkpoint_interval(&self) -> Option<Duration> {
        Some(Duration::ZERO)
    }
    fn checkpoint(&mut self, model: &Model) {
        self.0 = Some(model.clone());
    }
}

#[test]
fn what_stops_one_rank_stops_all_and_they_resume_on_any_number() {
    let data = chequer(0, 150);
    let settings =
        settings("model dense(8) batchnorm tanh dropout(0.2); optimizer sgd; epochs 3; dtype f64");
    let whole = among(3, |ranks| run(ranks, &data, &settings).unwrap().model).remove(0);
    let stopped = among(3, |ranks| {
        let (training, mut kept) = (Training::new(&data, &settings), Keep(None));
        let run = match ranks.rank {
            0 => training.run_among(ranks, &mut kept),
            rank => training.run_among(ranks, &mut StopAfter(14 / rank as u64)),
        };
        let Run { stop, model, .. } = run.unwrap();
        assert_eq!((stop, model.history().steps), (Stop::Interrupted, 7));
        kept.0.unwrap_or(model)
    });
    let inherited = Settings::default();
    for saved in &stopped[..2] {
        let training = Training::new(&data, &inherited).resume(saved);
        let resumed =
            |count| among(count, |ranks| training.run_among(ranks, &mut ()).unwrap().model);
        assert!(resumed(3)[0].to_bytes() == whole.to_bytes());
        for count in [1, 2] {
            assert_close(&numbers(&resumed(count)[0]), &numbers(&whole), 1e-10);
        }
    }

    let stops = among(2, |ranks| {
        let max_time = (ranks.rank == 1).then_some(0.0);
        run(ranks, &data, &settings.clone().with("max_time", max_time).unwrap()).unwrap().stop
    });
    assert_eq!(stops, [Stop::MaxTime; 2]);
}

#[test]
fn only_the_first_rank_scores_and_diagnoses() {
    let (data, settings) = (problem(0, 150, |a, _, _| a), settings("epochs 2"));
    let scored = among(2, |ranks| run(ranks, &data, &settings).unwrap().train.iter().count() > 0);
    assert_eq!(scored, [true, false]);

    let settings = settings.with("optimizer", "sgd").unwrap().with("lr", 1e6).unwrap();
    let diagnosed = among(2, |ranks| match run(ranks, &data, &settings) {
        Err(Error::Diverged { diagnosis, .. }) => !diagnosis.findings.is_empty(),
        other => panic!("{other:?}"),
    });
    assert_eq!(diagnosed, [true, false]);
}

#[test]
fn every_rank_hears_what_is_wrong_with_the_last() {
    let fails = |last: (Data, &str), usual: &str, parts: &[&str]| {
        let errors = among(3, |ranks| match ranks.rank {
            2 => run(ranks, &last.0, &settings(last.1)).unwrap_err(),
            _ => run(ranks, &chequer(0, 50), &settings(usual)).unwrap_err(),
        });
        assert_says(&errors[0].to_string(), parts);
        assert_says(&errors[2].to_string(), &parts[1..]);
    };
    fails((chequer(1, 50), ""), "", &["rank 2", "data differs"]);
    fails((chequer(0, 50), "seed 1"), "", &["rank 2", "settings differ"]);
    fails((chequer(0, 50), "target größe"), "", &["rank 2", "größe"]);
    fails((chequer(0, 50), "model svm"), "model svm", &["model", "not an SVM"]);
    fails((chequer(0, 50), "optimizer lbfgs"), "optimizer lbfgs", &["optimizer", "second-order"]);
    assert_eq!(among(2, |ranks| together(ranks, Ok::<_, Error>(ranks.rank)).unwrap()), [0, 1]);
}

#[test]
fn a_rank_that_dies_or_miscounts_ends_the_run_with_an_error() {
    let (data, settings) = (chequer(0, 50), settings("epochs 5"));
    let errors = among(2, |ranks| match ranks.rank {
        0 => run(ranks, &data, &settings).err(),
        _ => {
            struct Dies;
            impl Observer for Dies {
                fn keep_going(&mut self, status: ravine::Status) -> bool {
                    status.done < 3 || std::panic::resume_unwind(Box::new(()))
                }
            }
            let dying = || Training::new(&data, &settings).run_among(ranks, &mut Dies);
            assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(dying)).is_err());
            None
        }
    });
    assert_eq!(errors[0].as_ref().unwrap().to_string(), "rank 1 has stopped");

    for error in among(2, |ranks| {
        ranks.error.set(1e-3 * ranks.rank as f64);
        run(ranks, &data, &settings).unwrap_err()
    }) {
        assert_says(&error.to_string(), &["rank 1", "no longer equal"]);
    }
}
