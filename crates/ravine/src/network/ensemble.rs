//! Networks whose layers come once for each member of an ensemble.
//!
//! If members hold out rows of their own, the last field of a batch says which take part in each
//! row: see [`crate::members`].

use super::{Builder, Network};
use crate::graph::Tensor;
use crate::nn::{Dropout, Ensemble, Layer, MemberDropout, Mode};
use crate::settings::{LayerSpec, Layers, Reads};

/// Refuses an ensemble of layers that have no form for its members.
pub(super) fn check(layers: &Layers) -> Result<(), String> {
    let holds_one = |spec: &LayerSpec| spec.holds(&|reads| matches!(reads, Reads::Members(_)));
    let has_one = layers.layers.iter().any(|(_, spec)| holds_one(spec));
    let mut is_inside = false;
    for ((text, spec), kind) in layers.layers.iter().zip(layers.kinds()).filter(|_| has_one) {
        let fits = match (kind, &spec.reads) {
            (_, Reads::Members(_)) => !std::mem::replace(&mut is_inside, true),
            ("ramps", _) => !is_inside,
            ("dense" | "dropout", _) => is_inside,
            _ => is_inside && spec.suits.is_some(),
        };
        if !fits {
            return Err(format!(
                "`{text}` cannot be there: only `ramps` can come before `ensemble`, and only \
                 `dense`, `dropout` and activations after it"
            ));
        }
    }
    Ok(())
}

impl Builder {
    pub fn ensemble(&mut self, members: usize) -> Ensemble {
        *self.ensemble.insert(Ensemble(members))
    }

    pub fn dropout(&self, share: f64) -> Box<dyn Layer> {
        match self.ensemble {
            Some(_) => Box::new(MemberDropout(Dropout(share))),
            None => Box::new(Dropout(share)),
        }
    }
}

impl Network {
    /// The outputs of each member, or of the network if it is no ensemble.
    pub(super) fn own_outputs(&self, x: Tensor, mode: Mode) -> Tensor {
        self.by_row(self.output.apply(self.hidden.forward(x, mode)), x.dim(0))
    }

    pub(super) fn outputs(&self, x: Tensor, mode: Mode) -> Tensor {
        let outputs = self.own_outputs(x, mode);
        if self.ensemble.is_some() { outputs.mean_over(0) } else { outputs }
    }

    /// The outputs by which a batch is scored: those of its judges, if it has any.
    pub(super) fn judged_outputs(&self, batch: &[Tensor]) -> Tensor {
        match self.split(batch).1.filter(|shares| shares.shape().len() == 3) {
            Some(judges) => {
                (self.own_outputs(batch[0], Mode::Predict) * judges.swap_axes(0, 1)).sum_over(0)
            }
            None => self.outputs(batch[0], Mode::Predict),
        }
    }

    /// The mean loss of [`own_outputs`](Self::own_outputs), over the rows and the members.
    pub(super) fn mean_loss(&self, outputs: Tensor, batch: &[Tensor]) -> Tensor {
        let Some(Ensemble(members)) = self.ensemble else {
            return self.head.mean_loss(outputs, batch);
        };
        let ((batch, shares), rows) = (self.split(batch), batch[0].dim(0));
        let targets = batch[1].broadcast(&[&[members], &batch[1].shape()[..]].concat()[..]);
        let losses = self.head.losses(outputs, targets);
        let losses = shares.map_or(losses, |it| losses * it.reshape([rows, members]).transpose());
        batch.get(2).map_or(losses, |&weights| weights * losses).mean()
    }

    /// A batch's inputs, targets and perhaps weights; and each member's share in each row.
    fn split<'a>(&self, batch: &'a [Tensor]) -> (&'a [Tensor], Option<Tensor>) {
        match batch {
            [rest @ .., shares]
                if self.ensemble.is_some() && rest.len() >= 2 && shares.shape().len() > 1 =>
            {
                (rest, Some(*shares))
            }
            _ => (batch, None),
        }
    }

    /// A value of a hidden layer, with the units of all members side by side in each row.
    pub(super) fn side_by_side(&self, x: Tensor) -> Tensor {
        let has_members = self.ensemble.is_some() && x.shape().len() == 3;
        if has_members { x.swap_axes(0, 1).flatten_rows() } else { x }
    }
}
