//! Giving the members of an ensemble validation rows of their own, so that every row is learnt.
//!
//! A held-out row is scored by the members that did not learn it, its judges. That is the out-of-bag
//! estimate of Breiman, *Bagging predictors*, 1996.

use crate::data::{self, Split, Targets};
use crate::examples::{Examples, Sample};
use crate::graph::Array;
use crate::holdout::splitting;
use crate::optim::{Dataset, Field};
use crate::settings::{Valid, chosen};
use crate::{Data, Error, Result, Settings};

/// The same examples twice, each with a last field of the members' shares in each row.
pub(crate) struct Turns<'a> {
    /// With `[rows, members]`: 1 if the member learns the row, and else 0.
    learnt: Examples<'a>,
    /// With `[rows, members, 1]`: its share of the row's verdict.
    judged: Examples<'a>,
    /// The rows that have a judge.
    held_out: Vec<u32>,
}

impl<'a> Turns<'a> {
    /// Divides the training rows among the members, if the settings ask for that.
    pub fn new(data: &Data, settings: &Settings, train: Sample<'a>) -> Result<Option<Self>> {
        let (&Valid::Each(share), examples) = (&**chosen(&settings.valid), train.examples) else {
            return Ok(None);
        };
        let Some(members @ 2..) = settings.layers().members() else {
            return Err(Error::setting("valid", "`each` needs a model with an `ensemble`"));
        };
        let classes =
            if let Targets::Classes(all) = &examples.targets { Some(&all[..]) } else { None };
        let rows = examples.dataset.rows();
        let mut is_held = vec![0f32; rows * members];
        let seed = *chosen(&settings.seed);
        let parts =
            splitting(data, settings, classes, |how| parts(train.rows, share, how, members, seed))?;
        for (member, part) in parts.iter().enumerate() {
            part.iter().for_each(|&row| is_held[row as usize * members + member] = 1.0);
        }
        let mut held_out = parts.concat();
        held_out.sort_unstable();
        held_out.dedup();

        let learners: Vec<f32> = is_held.iter().map(|is_held| 1.0 - is_held).collect();
        for row in is_held.chunks_exact_mut(members) {
            let judges = row.iter().sum::<f32>().max(1.0);
            row.iter_mut().for_each(|share| *share /= judges);
        }
        let with = |shares: Array<'a>| -> Result<_> {
            let fields = examples.dataset.fields().iter().map(Field::borrowed);
            let dataset = Dataset::new(fields.chain([shares.into()]))?;
            Ok(examples.with_dataset(dataset))
        };
        let learnt = with(Array::new([rows, members], learners)?)?;
        let judged = with(Array::new([rows, members, 1], is_held)?)?;
        Ok(Some(Self { learnt, judged, held_out }))
    }

    /// The training and validation rows.
    pub fn samples(&'a self, train: Sample<'a>) -> (Sample<'a>, Option<Sample<'a>>) {
        let valid = Sample { examples: &self.judged, rows: &self.held_out, labels: &self.held_out };
        (Sample { examples: &self.learnt, ..train }, Some(valid).filter(|it| !it.rows.is_empty()))
    }
}

/// The rows that each of the first members holds out. They differ for as long as rows are left.
fn parts(rows: &[u32], share: f64, how: Split, members: usize, seed: u64) -> Vec<Vec<u32>> {
    if let Split::Last | Split::First | Split::Latest(_) = how {
        // Only the latest rows can validate, and they matter most, so most members learn them.
        return vec![data::split(rows, share, how, seed).1; members.div_ceil(4)];
    }
    let (mut rest, wanted) = (Vec::new(), share * rows.len() as f64);
    let part = |member| {
        if rest.len() as f64 <= wanted {
            rest = rows.to_vec();
        }
        let part;
        (rest, part) =
            data::split(&rest, wanted / rest.len() as f64, how, seed.wrapping_add(member));
        part
    };
    (0..members as u64).map(part).collect()
}
