//! Cross-validation.

use crate::coding::Division;
use crate::data::{self, Targets};
use crate::holdout::splitting;
use crate::sequences::Reading;
use crate::settings::{Split, Start, Valid, chosen};
use crate::{Data, Error, Metric, Metrics, Observer, Result, Settings, Stop, Training};

/// The scores of one model for each fold, on the rows that it did not learn from.
#[derive(Clone, Debug, PartialEq)]
pub struct Folds(pub Vec<Metrics>);

impl Folds {
    /// The mean of each score over the folds that have it.
    pub fn mean(&self) -> Metrics {
        self.summary(|scores| scores.iter().sum::<f64>() / scores.len() as f64)
    }

    /// The sample standard deviation of each score.
    pub fn deviation(&self) -> Metrics {
        self.summary(|scores| {
            let mean = scores.iter().sum::<f64>() / scores.len() as f64;
            let squares: f64 = scores.iter().map(|score| (score - mean).powi(2)).sum();
            (squares / (scores.len() - 1) as f64).sqrt()
        })
    }

    fn summary(&self, of: impl Fn(&[f64]) -> f64) -> Metrics {
        let mut summary = Metrics::default();
        for (metric, _) in self.0.iter().flat_map(Metrics::iter) {
            let scores = |metric: Metric| self.0.iter().filter_map(|it| it.get(metric)).collect();
            let scores: Vec<_> = scores(metric);
            summary.add(metric, Some(of(&scores)).filter(|_| summary.get(metric).is_none()));
        }
        summary
    }
}

/// Trains a model for each of `count` folds, from the encoder on, and scores it on that fold.
///
/// Folds follow the `split` setting. Random ones have the same share of each class, and a group
/// stays in one fold. With `last` the rows are cut into `count + 1` periods, and each period after
/// the first is predicted from those before it. If the observer stops a run, the result has only the
/// folds that were finished.
pub fn cross_validate(
    data: &Data,
    settings: &Settings,
    count: usize,
    observer: &mut dyn Observer,
) -> Result<Folds> {
    let settings = Settings { test: None, test_labels: None, ..settings.clone() };
    let settings = settings.with("diagnose", "none")?;
    if let Some(Start::File(path)) = settings.init.as_deref() {
        let path = path.display();
        observer.note(&format!(
            "every fold starts from {path}; if that learnt these rows, the scores mean nothing"
        ));
    }
    let (parts, looks_ahead) = parts(data, &settings, count)?;
    let weights_of = |parts: &[&Vec<u32>]| {
        let mut weights = vec![0.0; data.inputs.rows()];
        for &row in parts.iter().copied().flatten() {
            weights[row as usize] = data.weights.as_ref().map_or(1.0, |all| all[row as usize]);
        }
        Some(weights)
    };
    // A row of weight 0 reaches no statistic and no gradient.
    let (mut train, mut test, mut scores) = (data.clone(), data.clone(), Vec::new());
    for held in usize::from(looks_ahead)..parts.len() {
        let later = if looks_ahead { &[] } else { &parts[held + 1..] };
        train.weights = weights_of(&parts[..held].iter().chain(later).collect::<Vec<_>>());
        test.weights = weights_of(&[&parts[held]]);
        let run = Training::new(&train, &settings).test(&test).run(observer)?;
        if run.stop == Stop::Interrupted {
            break;
        }
        scores.push(run.test);
    }
    Ok(Folds(scores))
}

/// The rows of each part, and whether the parts are periods, the earliest first.
fn parts(data: &Data, settings: &Settings, count: usize) -> Result<(Vec<Vec<u32>>, bool)> {
    if count < 2 {
        return Err(Error::setting("folds", "cross-validation needs at least 2"));
    }
    let mut settings = settings.clone();
    if !matches!(settings.valid.as_deref(), Some(&Valid::Share(share)) if share > 0.0) {
        settings.set("valid", 0.1)?;
    }
    let division = Division::new(data, &mut settings, None)?;
    let classes = match division.coding.target.encode(data.label_table()?)? {
        Targets::Classes(classes) if division.coding.reading != Reading::Every => Some(classes),
        _ => None,
    };
    let looks_ahead = matches!(**chosen(&settings.split), Split::Last | Split::Latest(_));
    let rows = [division.train, division.valid].concat();
    let (cuts, seed) = (count.saturating_add(looks_ahead.into()), *chosen(&settings.seed));
    let parts =
        splitting(data, &settings, classes.as_deref(), |how| data::folds(&rows, cuts, how, seed))?;
    let too_few =
        || Error::setting("folds", format!("there are too few rows or groups for {count}"));
    Ok((parts.ok_or_else(too_few)?, looks_ahead))
}
