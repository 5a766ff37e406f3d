//! The grammar of settings, and runs with whatever it accepts.

use ravine::settings::LayerSpec;
use ravine::{Data, Model, Settings};

use crate::data::{SERIES, TABLE};
use crate::engine::{Target, folder, is_drawn, write};

/// Each has a setting on each line. Those that start with `outputs` are for sequences.
pub const RUNS: [&str; 12] = [
    "model ramps(4) dense(3) leaky-relu(slope=0.1) dropout(p=0.5) residual(dense(3) batchnorm gelu)\n\
     optimizer adamw(beta1=0.8, eps=1e-6)\nschedule linear(final=0.01, steps=5, warmup=2)\naverage 0.9",
    "model dense(2) layernorm\noptimizer nesterov(0.9)\nlr 0.1\nclip norm(1)\nweight_decay 0.01\n\
     schedule step\nbatch_size 2\ndtype f64\ninit he(uniform)\nseed 7",
    "model dense(2) tanh\ninit pretrain(epochs=1, noise=0.5)\nloss huber(delta=1)\nschedule inverse(power=1)",
    "model linear\nloss quantile(0.9)\noptimizer rmsprop\nschedule plateau(patience=1)\nclip value(1)\n\
     valid 0.3\nsplit group(colour)\npatience 2\nmetric mae\ninit normal(0.01)",
    "model mlp\nclass_weight balanced\nkind size=category\ndrop note\nscale robust\noptimizer schedule-free",
    "model dense(2) sigmoid\noptimizer newton(damping=0.1)\nclass_weight 1=2.5\nmax_time 5m",
    "model dense(2) silu\noptimizer lbfgs\nloss poisson\nbatch_size full\nweight y",
    "model svm(kernel=poly, c=1, gamma=0.5, degree=2, coef0=1, probability=true, cache=1, tol=0.01)",
    "model svm(nu=0.5, gamma=scale, c=2, epsilon=0.1)\ntask regress",
    "model linear-svm(c=1, loss=squared-hinge, penalty=l1, tol=0.01)",
    "outputs last\nmodel gru(2) dropout(0.1) lstm(2) orthogonal(4, by=givens(2)) ssm(2, order=2)",
    "outputs last\nmodel hippo(2, order=3, measure=legt, window=3 9) hippo(2, order=2, feedback=true) rnn(2)",
];

pub fn parse(text: &str) -> ravine::Result<Settings> {
    let mut pairs = text.lines().filter_map(|line| line.split_once(' '));
    pairs.try_fold(Settings::default(), |settings, (name, value)| settings.with(name, value))
}

/// Trains briefly, on the one of two tiny files that suits the settings.
pub fn train(mut settings: Settings, name: &str) -> ravine::Result<(Model, Data)> {
    let path = folder(name).join("data");
    write(&path, if settings.outputs.is_some() { SERIES } else { TABLE });
    if settings.outputs.is_none() {
        settings.set("target", "y")?;
    }
    let is_svm = settings.model.as_ref().is_some_and(|it| it.to_string().contains("svm"));
    (settings.epochs, settings.threads) = ((!is_svm).then_some(2), Some(1));
    let data = Data::read(&path, &mut settings)?;
    Ok((Model::fit(&data, &settings)?, data))
}

/// Whether it has a number that is within the limits, but may ask for much work.
fn may_be_large(text: &str) -> bool {
    let mut numbers = text.split(|c: char| !c.is_ascii_alphanumeric()).flat_map(str::parse::<f64>);
    // Epochs have no limit.
    let limit = if text.to_lowercase().contains("pretrain") { f64::INFINITY } else { 3e8 };
    text.len() > 2000 || numbers.any(|number| (64.0..limit).contains(&number))
}

#[test]
fn settings() {
    let mut seeds = RUNS.to_vec();
    seeds.push("outputs last\nmodel lstm\nclip none");
    let names = Settings::FIELDS.iter().flat_map(|it| (it.choices)().into_iter().chain([it.name]));
    let words = names.chain(LayerSpec::names()).collect::<Vec<_>>().join(" ");
    let words =
        words + " conv(2,3,pad=1,stride=2) maxpool(2) pixels(permute=3) residual( none (1) ,2";
    Target::new("settings", &seeds, &words).run(|_, case| {
        let text = String::from_utf8_lossy(case);
        let settings = parse(&text)?;
        let recorded = serde_json::to_string(&settings)?;
        assert!(
            serde_json::from_str::<Settings>(&recorded).unwrap() == settings,
            "it is recorded wrongly"
        );

        // Some settings name files, and no case may name one outside its folder.
        if is_drawn(case, 2) && !may_be_large(&text) && !text.contains('/') {
            let (model, _) = train(settings, "settings")?;
            Model::from_bytes(&model.to_bytes()).expect("a saved model opens");
        }
        Ok(format!("{:?}", text.split(|c: char| !c.is_alphabetic()).take(3).collect::<Vec<_>>()))
    });
}
