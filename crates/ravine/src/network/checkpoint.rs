//! What a network keeps in its file: its weights, and all that resuming needs.

use serde::{Deserialize, Serialize};

use super::Network;
use crate::coding::Coding;
use crate::file::Arrays;
use crate::graph::{Dtype, Params};
use crate::job::Job;
use crate::large::Identity;
use crate::nn::Init;
use crate::optim::{Patience, Progress};
use crate::resume::Fingerprint;
use crate::settings::ModelSpec;
use crate::{Error, Model, Result, Settings};

const WEIGHTS: &str = "training/weights/";
const OPTIMIZER: &str = "training/optimizer/";
const SOLVER: &str = "training/solver/";

/// A run, between two of its steps.
#[derive(Clone)]
pub(crate) struct Checkpoint {
    pub position: Position,
    /// The weights that the next step changes. The model's may be an average, or an earlier best.
    pub weights: Params,
    pub optimizer: Params,
    /// A second-order solver's state, which is always in double precision.
    pub solver: Params,
}

/// The part of a [`Checkpoint`] that is not arrays.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Position {
    pub progress: Progress,
    pub early_stopping: Patience,
    pub plateau: Patience,
    pub train: Fingerprint,
    pub valid: Option<Fingerprint>,
    /// Of a file that was read in blocks, whose sample the fingerprints are of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<Identity>,
}

impl Network {
    /// Its arrays in groups, each with what a file puts before their names.
    pub fn arrays(&self) -> Vec<(&'static str, &Params)> {
        let mut groups = vec![("", &self.params)];
        if let Some(checkpoint) = &self.checkpoint {
            groups.extend([(WEIGHTS, &checkpoint.weights), (OPTIMIZER, &checkpoint.optimizer)]);
            groups.push((SOLVER, &checkpoint.solver));
        }
        groups
    }

    pub fn load(
        settings: &Settings,
        coding: &Coding,
        arrays: &Arrays,
        position: Option<Position>,
    ) -> Result<Self, String> {
        let is_complete = matches!(settings.model.as_deref(), Some(ModelSpec::Layers(_)))
            && settings.loss.as_ref().is_some_and(|loss| loss.task() == coding.target.task())
            && settings.dtype.is_some()
            && settings.seed.is_some();
        if !is_complete {
            return Err("its settings do not describe a network".into());
        }
        let network = Self::new(settings, coding, Init::Zeros, arrays.size());
        let mut network = network.map_err(|_| "its arrays do not fit its layers")?;
        arrays.fill("", &mut network.params)?;
        if !network.params.is_finite() {
            return Err("some of its weights are not finite".into());
        }
        if let Some(position) = position {
            let mut weights = network.params.clone();
            arrays.fill(WEIGHTS, &mut weights)?;
            let optimizer = arrays.collect(OPTIMIZER, network.dtype())?;
            let solver = arrays.collect(SOLVER, Dtype::F64)?;
            network.checkpoint =
                Some(Box::new(Checkpoint { position, weights, optimizer, solver }));
        }
        Ok(network)
    }
}

/// A model's checkpoint, if it has one and the job has the same data.
pub(super) fn checkpoint_of<'a>(model: &'a Model, job: Job) -> Result<(&'a Model, &'a Checkpoint)> {
    let refuse = |cause| Err(Error::input("cannot resume", cause));
    let Some(checkpoint) = model.network()?.checkpoint.as_deref() else {
        return refuse("the model was saved without its training state; use --init instead");
    };
    match (&checkpoint.position.file, job.windows.map(|windows| &windows.data.identity)) {
        (saved, now) if saved.as_ref().map(|it| it.memory) != now.map(|it| it.memory) => {
            return refuse("--memory differs from that of the run to resume; leave it out");
        }
        (saved, now) if saved.as_ref() != now => {
            return refuse("the file differs from that of the run to resume; use --init instead");
        }
        _ => {}
    }
    if model.coding.target != job.coding.target {
        return refuse("the target has other classes than in the run to resume");
    }
    checkpoint.position.train.check(job.train, "training")?;
    if model.coding != *job.coding {
        return refuse("the rows have other inputs than in the run to resume; use --init instead");
    }
    match (&checkpoint.position.valid, job.valid) {
        (Some(saved), Some(valid)) => saved.check(valid, "validation")?,
        (None, None) => {}
        _ => return refuse("only one of the two runs has validation rows"),
    }
    Ok((model, checkpoint))
}
