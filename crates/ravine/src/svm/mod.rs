//! Support vector machines on arrays of your own. To train one on a file or a table, set `model`
//! to `svm` or `linear-svm` in the [`Settings`](crate::Settings).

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
use crate::metrics::Scored;
use crate::optim::Field;

/// The SVM inside a [`Model`](crate::Model).
#[derive(Clone)]
pub(crate) struct Machine {
    fitted: Fitted,
    pub certificate: Certificate,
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
    ) -> crate::Result<Predictions<'a>> {
        let x = inputs::matrix(source, field)?;
        self.scores(coding, &x, threads).map_err(|error| inputs::explain(coding, source, error))
    }

    pub fn predict_rows<'a, 'v>(
        &self,
        coding: &'a Coding,
        rows: &[impl AsRef<[(&'v str, Value<'v>)]>],
    ) -> crate::Result<Predictions<'a>> {
        let x = inputs::named_rows(coding, rows, self.dtype)?;
        self.scores(coding, &x, 1).map_err(|error| crate::Error::input("the rows", error))
    }

    pub fn score<'a>(
        &self,
        coding: &'a Coding,
        sample: Sample<'a>,
        threads: usize,
    ) -> crate::Result<Scored<'a>> {
        let predictions = self.scores(coding, &inputs::of_sample(sample)?, threads);
        let predictions =
            predictions.map_err(|error| inputs::explain(coding, sample.examples.source, error))?;
        let weights = sample.examples.row_weights.as_deref();
        Ok(Scored { sample, predictions, losses: Vec::new(), weights })
    }

    /// For classes: probabilities if there are any; else signed margins, or one-against-one votes.
    fn scores<'a>(
        &self,
        coding: &'a Coding,
        x: &Matrix,
        threads: usize,
    ) -> Result<Predictions<'a>> {
        let width = crate::predictions::width_of(&coding.target);
        let both =
            |first: Vec<f64>, sign: f64| first.iter().flat_map(|f| [sign * f, -sign * f]).collect();
        let values = match &self.fitted {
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
        };
        let mut predictions = Predictions {
            target: &coding.target,
            values,
            are_probabilities: self.has_probabilities(),
        };
        predictions.unscale();
        Ok(predictions)
    }
}
