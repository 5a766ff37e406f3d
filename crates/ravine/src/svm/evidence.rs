//! What a report shows of an SVM.

use super::Machine;
use crate::diagnose::{self, SearchPoint, figure};

impl Machine {
    /// Its certificate, and its search if that ran in this process.
    pub fn evidence(&self) -> diagnose::Machine {
        let it = self.certificate;
        let figures = [
            ("primal objective", format!("{:.6}", it.primal)),
            ("dual objective", format!("{:.6}", it.dual)),
            ("duality gap", figure(it.gap)),
            ("largest KKT violation", figure(it.violation)),
            ("margin", figure(it.margin)),
            ("free support vectors", it.free.to_string()),
            ("support vectors at the bound", it.bound.to_string()),
            ("iterations", it.iterations.to_string()),
        ];
        let point = |it: &super::Trial| SearchPoint { c: it.c, gamma: it.gamma, error: it.error };
        diagnose::Machine {
            certificate: figures.map(|(name, value)| (name.to_owned(), value)).into(),
            margins: Vec::new(),
            search: self
                .trials
                .iter()
                .map(point)
                .filter(|it| (it.c + it.error).is_finite())
                .collect(),
        }
    }

    /// For classes, each row's least decision value in favour of its own.
    #[cfg(feature = "diagnose")]
    pub fn margins(
        &self,
        coding: &crate::coding::Coding,
        sample: crate::examples::Sample,
        threads: usize,
    ) -> crate::Result<Vec<f64>> {
        use super::{Fitted, inputs, pairs};

        let crate::data::Targets::Classes(classes) = &sample.examples.targets else {
            return Ok(Vec::new());
        };
        let (x, count) =
            (inputs::of_sample(coding, sample)?, crate::predictions::width_of(&coding.target));
        let decisions = match &self.fitted {
            Fitted::Kernel(model) => model.clone().with_threads(threads).decisions(&x),
            Fitted::Linear(model) => model.clone().with_threads(threads).decisions(&x),
        };
        let decisions =
            decisions.map_err(|why| inputs::explain(coding, sample.examples.source, why))?;
        let margin =
            |(own, &row): (&[f64], &u32)| match (&self.fitted, classes[row as usize] as usize) {
                (Fitted::Linear(_), class) if count == 2 => own[0] * (2.0 * class as f64 - 1.0),
                (Fitted::Linear(_), class) => own[class],
                (Fitted::Kernel(_), class) => {
                    let met = pairs(count).zip(own).filter(|((a, b), _)| [a, b].contains(&&class));
                    met.map(|((a, _), it)| if a == class { *it } else { -it })
                        .fold(f64::MAX, f64::min)
                }
            };
        let by_row = decisions.chunks(decisions.len() / sample.rows.len());
        Ok(by_row.zip(sample.rows).map(margin).filter(|it| it.is_finite()).collect())
    }
}
