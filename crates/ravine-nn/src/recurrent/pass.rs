//! What a recurrent layer is given, and the loop that it can run.

use ravine_graph::{Scan, Tensor};

use super::{Outputs, stage};

/// One layer's run over a batch of sequences.
#[derive(Clone, Debug)]
pub struct Pass {
    /// The inputs, `[steps, rows, channels]`.
    pub x: Tensor,
    /// The state before the first step.
    pub state: Vec<Tensor>,
    /// How many steps came before the first, unless none did.
    pub position: Option<Tensor>,
    pub(crate) outputs: Outputs,
    /// If rows differ in length, their lengths as `[rows, 1]`.
    pub(crate) lengths: Option<Tensor>,
    /// Zeros to add to each state, with its parts side by side. Their gradient is the backward signal.
    pub(crate) nudges: Option<Tensor>,
}

impl Pass {
    /// Loops `step(state, items)` over sequences. Returns the [wanted](Self::wanted) values of the
    /// state's first part, and the last state.
    #[track_caller]
    pub fn scan(
        &self,
        sequences: &[Tensor],
        step: impl FnOnce(&[Tensor], &[Tensor]) -> Vec<Tensor>,
    ) -> (Tensor, Vec<Tensor>) {
        let (mut parts, last) = self.scan_parts(1, sequences, step);
        (parts.swap_remove(0), last)
    }

    /// The same, with the values of the first `count` parts.
    #[track_caller]
    pub fn scan_parts(
        &self,
        count: usize,
        sequences: &[Tensor],
        step: impl FnOnce(&[Tensor], &[Tensor]) -> Vec<Tensor>,
    ) -> (Vec<Tensor>, Vec<Tensor>) {
        let ends = self.ends(self.x.dim(0)).filter(|_| self.outputs == Outputs::Last);
        let all = [sequences, ends.as_slice(), self.nudges.as_slice()].concat();
        // Rows that end early have their parts kept beside the state, so no step need be stored.
        let kept = if ends.is_some() { &self.state[..count] } else { &[] };
        let start = [&self.state[..], kept].concat();
        let (mut last, every) = Scan::over(&all).run(&start, |carried, items| {
            let (state, kept) = carried.split_at(self.state.len());
            let (items, rest) = items.split_at(sequences.len());
            let (end, nudge) = rest.split_at(ends.as_slice().len());
            let mut next = step(state, items);
            if let [nudge] = nudge {
                let mut end = 0;
                for part in &mut next {
                    end += part.dim(1);
                    *part = *part + nudge.slice(1, end - part.dim(1)..end);
                }
            }
            let kept = kept.iter().zip(&next).map(|(&kept, &part)| end[0].select(part, kept));
            let parts = next.iter().copied().take(count).collect();
            (next.iter().copied().chain(kept).collect(), parts)
        });
        let parts = match (self.outputs, ends) {
            (Outputs::Every, _) => every,
            (Outputs::Last, None) => last[..count].to_vec(),
            (Outputs::Last, Some(_)) => last.split_off(self.state.len()),
        };
        (parts, last)
    }

    /// Of `[steps, rows, width]`, the steps that the next layer reads: all of them, or each row's
    /// last as `[rows, width]`.
    #[track_caller]
    pub fn wanted(&self, every: Tensor) -> Tensor {
        match (self.outputs, self.ends(every.dim(0))) {
            (Outputs::Every, _) => every,
            (Outputs::Last, None) => every.at(0, every.dim(0) - 1),
            // Padding comes after a row's steps, so it cannot have changed them.
            (Outputs::Last, Some(ends)) => ends.select(every, 0.0).sum_over(0),
        }
    }

    /// How many steps each of the [wanted](Self::wanted) outputs has seen.
    pub fn steps_so_far(&self) -> Tensor {
        let own = self.wanted(stage::numbers(self.x.dim(0)));
        self.position.map_or(own, |position| position + own)
    }

    /// If rows differ in length, `[steps, rows, 1]` with 1 at the last step of each.
    fn ends(&self, steps: usize) -> Option<Tensor> {
        self.lengths.map(|lengths| stage::numbers(steps).equal(lengths))
    }

    /// Whether nothing matters but the state after whole sequences of equal length.
    pub(crate) fn is_one_shot(&self) -> bool {
        let extras = [self.position, self.lengths, self.nudges];
        self.outputs == Outputs::Last && extras == [None; 3]
    }
}
