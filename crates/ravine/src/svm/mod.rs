//! Support vector machines on arrays of your own. To train one on a file or a table, set `model`
//! to `svm` or `linear-svm` in the [`Settings`](crate::Settings).
//!
//! Start from [`Svm`] or [`LinearSvm`]. With [`Data`] each gives a [`Fit`]: a model, and a
//! [`Certificate`] of how near the optimum it is. A [`Search`] picks C and gamma.

mod evidence;
mod export;
mod file;
mod fit;
mod inputs;
mod observe;

pub use ravine_svm::*;

pub(crate) use self::file::Outline;
pub(crate) use self::fit::{complete, fit, prepare};
use crate::Predictions;
use crate::coding::Coding;
use crate::data::{Source, Value};
use crate::examples::Sample;
use crate::graph::Dtype;
use crate::optim::Field;
use crate::predictions::width_of;
use crate::resume::Fingerprint;
use crate::scored::Scored;
use crate::watch::{KeepGoing, ask};

/// The SVM inside a [`Model`](crate::Model).
#[derive(Clone)]
pub(crate) struct Machine {
    fitted: Fitted,
    pub certificate: Certificate,
    /// Of its training rows, unless its file is too old to say.
    pub fingerprint: Option<Fingerprint>,
    /// The points of its search, which its file does not keep.
    trials: Vec<Trial>,
    dtype: Dtype,
}

#[derive(Clone)]
enum Fitted {
    Kernel(Model),
    Linear(LinearModel),
}

impl Machine {
    pub fn has_probabilities(&self) -> bool {
        matches!(&self.fitted, Fitted::Kernel(model) if model.parts().calibration.is_some())
    }

    pub fn predict<'a>(
        &self,
        coding: &'a Coding,
        source: &Source,
        field: &Field,
        threads: usize,
        keep_going: KeepGoing,
    ) -> crate::Result<Predictions<'a>> {
        let explain = |error| inputs::explain(coding, source, error);
        self.predictions(
            coding,
            &inputs::matrix(coding, source, field)?,
            threads,
            keep_going,
            explain,
        )
    }

    pub fn predict_rows<'a, 'v>(
        &self,
        coding: &'a Coding,
        rows: &[impl AsRef<[(&'v str, Value<'v>)]>],
    ) -> crate::Result<Predictions<'a>> {
        let x = inputs::named_rows(coding, rows, self.dtype)?;
        self.predictions(coding, &x, 1, &mut || true, |why| crate::Error::input("the rows", why))
    }

    pub fn score<'a>(
        &self,
        coding: &'a Coding,
        sample: Sample<'a>,
        threads: usize,
        keep_going: KeepGoing,
    ) -> crate::Result<Scored<'a>> {
        let explain = |error| inputs::explain(coding, sample.examples.source, error);
        let x = inputs::of_sample(coding, sample)?;
        let predictions = self.predictions(coding, &x, threads, keep_going, explain)?;
        let weights = sample.examples.row_weights.as_deref();
        Ok(Scored { sample, predictions, losses: Vec::new(), weights })
    }

    fn predictions<'a>(
        &self,
        coding: &'a Coding,
        x: &Matrix,
        threads: usize,
        keep_going: KeepGoing,
        explain: impl Fn(Error) -> crate::Error,
    ) -> crate::Result<Predictions<'a>> {
        let (target, mut values) = (&coding.target, Vec::new());
        let scores = |x: &Matrix| self.scores(width_of(target), x, threads).map_err(&explain);
        match &self.fitted {
            Fitted::Linear(_) => values = scores(x)?,
            Fitted::Kernel(model) => {
                for block in model.blocks(x) {
                    ask(keep_going)?;
                    values.extend(scores(&block)?);
                }
            }
        }
        let are_probabilities = self.has_probabilities();
        let mut predictions = Predictions { target, values, are_probabilities };
        predictions.unscale();
        Ok(predictions)
    }

    /// For classes: probabilities if there are any; else signed margins, or one-against-one votes.
    fn scores(&self, width: usize, x: &Matrix, threads: usize) -> Result<Vec<f64>> {
        let both =
            |first: Vec<f64>, sign: f64| first.iter().flat_map(|f| [sign * f, -sign * f]).collect();
        Ok(match &self.fitted {
            Fitted::Kernel(model) => {
                let model = model.clone().with_threads(threads);
                match width {
                    _ if self.has_probabilities() => model.probabilities(x)?,
                    1 => model.decisions(x)?,
                    2 => both(model.decisions(x)?, 1.0),
                    _ => model.votes(x)?,
                }
            }
            Fitted::Linear(model) => {
                let decisions = model.clone().with_threads(threads).decisions(x)?;
                if width == 2 { both(decisions, -1.0) } else { decisions }
            }
        })
    }
}
