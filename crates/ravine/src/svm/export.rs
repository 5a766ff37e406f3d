//! A model as libsvm's text.

use super::{Fitted, Formulation, Kernel, LinearModel, Matrix, Parts, pairs};
use crate::data::Target;
use crate::{Error, Model, Result};

impl Model {
    /// The text of a libsvm model that predicts the same. A table's inputs get the indices 1, 2, …
    /// in the order of [`Encoder::columns`](crate::data::Encoder::columns).
    ///
    /// That format has no scaler, encoder or text label, so a model that needs one is refused.
    pub fn to_libsvm(&self) -> Result<String> {
        let refuse = |cause: String| Error::input("libsvm's format cannot hold this model", cause);
        let machine = self
            .machine()
            .ok_or_else(|| refuse("it is a network; train with --model svm".into()))?;
        if let Some(change) = self.coding.encoder.change() {
            return Err(refuse(change));
        }
        let mut parts = match &machine.fitted {
            Fitted::Kernel(model) => Ok(model.parts().clone()),
            Fitted::Linear(model) => as_kernel(model, self.coding.encoder.used_columns()),
        };
        let mut labels = Vec::new();
        match (&self.coding.target, &mut parts) {
            (Target::Classes { classes, .. }, _) => {
                let label = |class: &String| {
                    let number = class.parse().ok().filter(|&x: &f64| f64::from(x as i32) == x);
                    let cause = || {
                        format!(
                            "the class {class:?} is not a whole number; number the classes and train again"
                        )
                    };
                    number.map(|x| x as i32).ok_or_else(|| refuse(cause()))
                };
                labels = classes.iter().map(label).collect::<Result<_>>()?;
            }
            (Target::Numbers { centre, scale, .. }, Ok(parts)) => {
                parts.coefficients.iter_mut().for_each(|coefficient| *coefficient *= scale[0]);
                parts.intercepts[0] = centre[0] + scale[0] * parts.intercepts[0];
            }
            _ => {}
        }
        let first_index = usize::from(!self.coding.encoder.reads_sparse());
        let text = parts
            .and_then(super::Model::new)
            .and_then(|model| model.to_libsvm(&labels, first_index));
        text.map_err(|error| refuse(error.to_string()))
    }
}

/// Each class's weights become its one support vector. A pair's machine is then the difference of
/// its classes' decision values, so the largest of those wins the vote.
fn as_kernel(model: &LinearModel, used: Option<&[u32]>) -> super::Result<Parts> {
    let (mut weights, mut intercepts) = (model.weights().to_vec(), model.intercepts().to_vec());
    let (mut formulation, mut coefficients) = (Formulation::EpsilonSvr, vec![1.0]);
    if model.classifies() && intercepts.len() == 1 {
        weights.splice(..0, vec![0.0; model.columns()]);
        intercepts.insert(0, 0.0);
    }
    let count = intercepts.len();
    if model.classifies() {
        let line = |line| (0..count).map(move |class| if line < class { -1.0 } else { 1.0 });
        (formulation, coefficients) = (Formulation::CSvc, (0..count - 1).flat_map(line).collect());
        intercepts =
            pairs(count).map(|(first, second)| intercepts[first] - intercepts[second]).collect();
    }
    let vectors = match used {
        None => Matrix::dense(weights, model.columns())?,
        Some(used) => {
            let starts: Vec<_> = (0..=count).map(|class| class * used.len()).collect();
            Matrix::sparse(starts, used.repeat(count), weights, used[used.len() - 1] as usize + 1)?
        }
    };
    Ok(Parts {
        formulation,
        kernel: Kernel::Linear,
        vectors,
        support: (0..count).collect(),
        counts: vec![1; count],
        coefficients,
        intercepts,
        calibration: None,
    })
}
