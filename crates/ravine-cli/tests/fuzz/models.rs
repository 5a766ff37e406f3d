//! The loaders of our model file and of libsvm's.

use std::collections::HashMap;

use ravine::svm::{self, Matrix};
use ravine::{Data, Model, Settings, Training};
use safetensors::SafeTensors;
use safetensors::tensor::TensorView;
use serde_json::Value;
use xxhash_rust::xxh3::Xxh3;

use crate::data::is_for_users;
use crate::engine::{Target, is_drawn};
use crate::mutate::Mutator;
use crate::settings::{RUNS, parse, train};

pub const LIBSVM: [&str; 4] = [
    "svm_type c_svc\nkernel_type rbf\ngamma 0.5\nnr_class 3\ntotal_sv 3\nrho 0.1 -0.2 0.3\nlabel 1 -1 2\n\
     probA -1 -2 -3\nprobB 0 0.5 1\nnr_sv 1 1 1\nSV\n1 0.5 1:1 3:2\n-1 1 2:1\n-0.5 -1 7:0.25\n",
    "svm_type nu_svr\nkernel_type polynomial\ndegree 3\ngamma 1\ncoef0 0.5\nnr_class 2\ntotal_sv 2\n\
     rho 1\nprobA 0.7\nSV\n1 1:1\n-1 2:1 3:1\n",
    "svm_type one_class\nkernel_type sigmoid\ngamma 1\ncoef0 0\nnr_class 2\ntotal_sv 1\nrho 0.5\n\
     prob_density_marks -5 -4 -3 -2 -1 1 2 3 4 5\nSV\n1 1:1\n",
    "svm_type nu_svc\nkernel_type precomputed\nnr_class 2\ntotal_sv 2\nrho 0\nlabel 1 -1\nnr_sv 1 1\nSV\n\
     1 0:1\n-1 0:3\n",
];

#[test]
fn libsvm_models() {
    Target::new("libsvm-models", &LIBSVM, "linear epsilon_svr 0:2 9:1").run(|_, case| {
        let (model, labels) = svm::Model::from_libsvm(&String::from_utf8_lossy(case))?;
        svm::Model::from_libsvm(&model.to_libsvm(&labels, 0)?).expect("a saved model opens");
        let columns = model.parts().vectors.columns();
        let x = match model.parts().kernel {
            svm::Kernel::Precomputed => {
                Matrix::dense(vec![0.5; columns.min(100)], columns.min(100))?
            }
            _ => Matrix::sparse(vec![0, 2, 3], vec![1, 3, 2], vec![0.5, -2.0, 3.0], 4)?,
        };
        Ok(format!("{} {}", model.predict(&x)?.len(), model.probabilities(&x).is_ok()))
    });
}

#[test]
fn model_files() {
    let trained: Vec<(Model, Data)> =
        RUNS.iter().map(|text| train(parse(text).unwrap(), "models").unwrap()).collect();
    let mut seeds: Vec<_> = trained.iter().map(|(model, _)| model.to_bytes()).collect();
    let released = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats/1");
    let mut paths: Vec<_> =
        released.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "ravine"));
    paths.sort();
    seeds.extend(paths.iter().map(|path| std::fs::read(path).unwrap()));
    seeds.retain(|seed| seed.len() < 1 << 16);

    let mut target =
        Target::new("models", &seeds, "relu dense(2) batchnorm conv(2,2) pixels rnn(2) f64");
    target.vary = |mutator, case| resealed(mutator, case).unwrap_or_else(|| mutator.bytes(case));
    target.run(|_, case| {
        let mut model = Model::from_bytes(case)?;
        model.set_threads(1);
        Model::from_bytes(&model.to_bytes()).expect("a saved model opens");
        let data =
            &trained[if model.encoder().columns().is_empty() { RUNS.len() - 1 } else { 0 }].1;
        let uses = [
            model
                .predict(&data.inputs)
                .map(|all| (0..all.rows()).for_each(|row| _ = all.answer(row, 0))),
            model.assess(data).map(drop),
            model.stream().and_then(|mut stream| stream.push(&[1.0, 2.0]).map(drop)),
            model.to_libsvm().map(drop),
        ];
        uses.iter().filter_map(|result| result.as_ref().err()).for_each(is_for_users);
        model.outline();
        if is_drawn(case, 2) && !serde_json::to_string(model.settings())?.contains('/') {
            let epochs = model.settings().epochs.unwrap_or(0).saturating_add(1);
            let mut more = Settings::default().with("threads", 1)?.with("diagnose", "none")?;
            more.epochs = Some(epochs);
            Training::new(data, &more)
                .resume(&model)
                .run(&mut FewSteps(3))
                .inspect_err(is_for_users)
                .ok();
        }
        Ok(format!("{:?}", uses.map(|result| result.is_ok())))
    });
}

struct FewSteps(u32);

impl ravine::Observer for FewSteps {
    fn keep_going(&mut self, _: ravine::Status) -> bool {
        self.0 = self.0.saturating_sub(1);
        self.0 > 0
    }
}

/// The file with a change to its record or an array, and a checksum that hides it.
fn resealed(mutator: &mut Mutator, case: &[u8]) -> Option<Vec<u8>> {
    let (_, header) = SafeTensors::read_metadata(case).ok().filter(|_| !mutator.one_in(10))?;
    let mut envelope: Value =
        serde_json::from_str(header.metadata().as_ref()?.get("ravine")?).ok()?;
    let views = SafeTensors::deserialize(case).ok()?.tensors().into_iter();
    let mut arrays: Vec<_> = views
        .map(|(name, it)| (name, it.dtype(), it.shape().to_vec(), it.data().to_vec()))
        .collect();
    arrays.sort_by(|a, b| a.0.cmp(&b.0));

    let chosen = mutator.below(arrays.len());
    let (_, dtype, shape, bytes) = arrays.get_mut(chosen)?;
    let width = dtype.bitsize() / 8;
    match mutator.below(12) {
        0 => drop(arrays.remove(chosen)),
        1 => {
            let rank = mutator.below(11);
            *shape = (0..rank).map(|_| *mutator.pick(&[0, 1, 1, 1, 1, 1, 2, 3])).collect();
            bytes.resize(shape.iter().product::<usize>() * width, 1);
        }
        2 | 3 => {
            let length = bytes.len();
            *bytes = mutator.bytes(bytes);
            bytes.resize(length, 0);
        }
        _ => vary_json(mutator, envelope.get_mut("model")?),
    }

    let mut hash = Xxh3::new();
    hash.update(envelope["model"].to_string().as_bytes());
    for (name, _, _, bytes) in &arrays {
        hash.update(name.as_bytes());
        hash.update(bytes);
    }
    envelope["checksum"] = format!("{:016x}", hash.digest()).into();
    let views = arrays.iter().map(|(name, dtype, shape, bytes)| {
        (name, TensorView::new(*dtype, shape.clone(), bytes).unwrap())
    });
    let metadata = HashMap::from([("ravine".into(), envelope.to_string())]);
    safetensors::serialize(views, Some(metadata)).ok()
}

/// Changes one value somewhere in a tree, mostly to another of its type.
fn vary_json(mutator: &mut Mutator, value: &mut Value) {
    let (goes_on, number) = (!mutator.one_in(8), mutator.number());
    match value {
        Value::Object(entries) if !entries.is_empty() => {
            let key = entries.keys().nth(mutator.below(entries.len())).unwrap().clone();
            if goes_on {
                vary_json(mutator, &mut entries[&key])
            } else {
                drop(entries.remove(&key))
            }
        }
        Value::Array(items) if !items.is_empty() => match mutator.below(items.len()) {
            at if goes_on && !mutator.one_in(4) => vary_json(mutator, &mut items[at]),
            at if mutator.one_in(2) => items.push(items[at].clone()),
            at => items.truncate(at),
        },
        Value::String(text) if goes_on => {
            *text = String::from_utf8_lossy(&mutator.bytes(text.as_bytes())).into();
        }
        Value::Bool(truth) => *truth = !*truth,
        _ => *value = serde_json::from_str(number).unwrap_or_default(),
    }
}
