//! What an SVM keeps in its file.

use bytemuck::cast_slice;
use safetensors::tensor::Dtype as Stored;
use serde::{Deserialize, Serialize};

use super::{
    Calibration, Certificate, Fitted, Formulation, Kernel, LinearModel, Machine, Matrix, Model,
    Parts, Values,
};
use crate::Settings;
use crate::coding::Coding;
use crate::data::Task;
use crate::file::Arrays;
use crate::predictions::width_of;
use crate::resume::Fingerprint;

/// The part of a [`Machine`] that is not arrays.
#[derive(Serialize, Deserialize)]
pub(crate) struct Outline {
    certificate: Certificate,
    /// Absent from a linear SVM.
    kernel: Option<KernelOutline>,
    #[serde(skip_serializing_if = "Option::is_none")]
    train: Option<Fingerprint>,
}

#[derive(Serialize, Deserialize)]
struct KernelOutline {
    formulation: Formulation,
    function: Kernel,
    columns: usize,
    counts: Vec<usize>,
    calibration: Option<Calibration>,
}

/// A name, a type, a shape and the bytes.
type Array = (&'static str, Stored, Vec<usize>, Vec<u8>);

fn numbers(name: &'static str, shape: Vec<usize>, values: &[f64]) -> Array {
    (name, Stored::F64, shape, cast_slice(values).to_vec())
}

fn positions(name: &'static str, values: &[usize]) -> Array {
    let bytes = values.iter().flat_map(|&value| (value as u64).to_le_bytes());
    (name, Stored::U64, vec![values.len()], bytes.collect())
}

impl Machine {
    pub fn outline(&self) -> Outline {
        let kernel =
            if let Fitted::Kernel(model) = &self.fitted { Some(model.parts()) } else { None };
        let kernel = kernel.map(|parts| KernelOutline {
            formulation: parts.formulation,
            function: parts.kernel.clone(),
            columns: parts.vectors.columns(),
            counts: parts.counts.clone(),
            calibration: parts.calibration.clone(),
        });
        Outline { certificate: self.certificate, kernel, train: self.fingerprint.clone() }
    }

    pub fn arrays(&self) -> Vec<Array> {
        let intercepts = |values: &[f64]| numbers("intercepts", vec![values.len()], values);
        let Parts { vectors, support, counts, coefficients, intercepts: biases, .. } =
            match &self.fitted {
                Fitted::Kernel(model) => model.parts(),
                Fitted::Linear(model) => {
                    let shape = vec![model.intercepts().len(), model.columns()];
                    return vec![
                        numbers("weights", shape, model.weights()),
                        intercepts(model.intercepts()),
                    ];
                }
            };
        let shape = vec![(counts.len() - 1).max(1), support.len()];
        let mut arrays = vec![
            numbers("coefficients", shape, coefficients),
            intercepts(biases),
            positions("support", support),
        ];
        let mut shape = vec![vectors.rows(), vectors.columns()];
        if let Some((starts, indices)) = vectors.pattern() {
            shape = vec![indices.len()];
            arrays.push(positions("vectors/starts", starts));
            arrays.push((
                "vectors/indices",
                Stored::U32,
                shape.clone(),
                cast_slice(indices).to_vec(),
            ));
        }
        arrays.push(match vectors.values() {
            Values::F32(values) => ("vectors", Stored::F32, shape, cast_slice(values).to_vec()),
            Values::F64(values) => numbers("vectors", shape, values),
        });
        arrays
    }

    pub fn load(
        settings: &Settings,
        coding: &Coding,
        arrays: &Arrays,
        outline: Outline,
    ) -> Result<Self, String> {
        let (classifies, width) =
            (coding.target.task() == Task::Classify, width_of(&coding.target));
        let intercepts: Vec<f64> = arrays.values("intercepts", Stored::F64)?;
        let (fitted, columns, fits) = match outline.kernel {
            Some(kernel) => {
                let fits = kernel.counts.len() == width
                    && kernel.function != Kernel::Precomputed
                    && if classifies {
                        kernel.formulation.classifies()
                    } else {
                        kernel.formulation.regresses() && kernel.calibration.is_none()
                    };
                let columns = kernel.columns;
                (Fitted::Kernel(load_kernel(kernel, arrays, intercepts)?), columns, fits)
            }
            None => {
                let fits = intercepts.len() == if width == 2 { 1 } else { width };
                let model = LinearModel::new(
                    classifies,
                    arrays.values("weights", Stored::F64)?,
                    intercepts,
                );
                let model = model.map_err(|error| error.to_string())?;
                let columns = model.columns();
                (Fitted::Linear(model), columns, fits)
            }
        };
        let fits = fits && columns == coding.encoder.width() && coding.target.names().len() == 1;
        let dtype = settings
            .dtype
            .as_deref()
            .filter(|_| fits)
            .ok_or("its arrays do not fit its columns")?;
        Ok(Self {
            fitted,
            certificate: outline.certificate,
            fingerprint: outline.train,
            trials: Vec::new(),
            dtype: *dtype,
        })
    }
}

fn load_kernel(
    outline: KernelOutline,
    arrays: &Arrays,
    intercepts: Vec<f64>,
) -> Result<Model, String> {
    let KernelOutline { formulation, function: kernel, columns, counts, calibration } = outline;
    let positions = |name| {
        let values: Vec<u64> = arrays.values(name, Stored::U64)?;
        Ok::<Vec<_>, String>(values.into_iter().map(|value| value as usize).collect())
    };
    let values: Values = match arrays.values::<f32>("vectors", Stored::F32) {
        Ok(values) => values.into(),
        Err(_) => arrays.values::<f64>("vectors", Stored::F64)?.into(),
    };
    let vectors = match positions("vectors/starts") {
        Ok(starts) => Matrix::sparse(
            starts,
            arrays.values::<u32>("vectors/indices", Stored::U32)?,
            values,
            columns,
        ),
        Err(_) => Matrix::dense(values, columns),
    };
    let (support, coefficients) =
        (positions("support")?, arrays.values("coefficients", Stored::F64)?);
    let parts = |vectors| Parts {
        formulation,
        kernel,
        vectors,
        support,
        counts,
        coefficients,
        intercepts,
        calibration,
    };
    vectors.map(parts).and_then(Model::new).map_err(|error| error.to_string())
}
