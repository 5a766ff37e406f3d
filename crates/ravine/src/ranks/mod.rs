//! Training one network in several processes, called ranks.
//!
//! Every rank has all the data and all the weights, and takes its share of each batch's rows. One
//! sum over the ranks gives each the whole gradient, so they make the same update and the same
//! decisions. Only what clocks and observers decide has to be agreed on.
//!
//! [`Training::run_among`](crate::Training::run_among) takes any [`Ranks`]. The crate's `mpi`
//! feature provides `Mpi`.

#[cfg(feature = "mpi")]
mod mpi;
mod muster;
mod timed;

use std::fmt::Display;

#[cfg(feature = "mpi")]
pub use self::mpi::Mpi;
pub use crate::graph::Ranks;
use crate::{Error, Result};
pub(crate) use muster::{check_in_step, muster};
pub(crate) use timed::Timed;

/// Each rank's own outcome, unless another's is an error: then that, with its rank named.
///
/// Have every rank call it after work that can fail on some alone, such as reading a file. A rank
/// that just left would keep the others waiting.
pub fn together<T, E: Display + From<Error>>(ranks: &dyn Ranks, own: Result<T, E>) -> Result<T, E> {
    let message = own.as_ref().err().map(|error| format!("{error}\n")).unwrap_or_default();
    let lengths = gather(ranks, [message.len() as f64])?;
    let Some(failed) = lengths.iter().position(|&[length]| length > 0.0) else { return own };
    let mut bytes = match failed == ranks.rank() {
        true => message.bytes().map(f64::from).collect(),
        false => vec![0.0; lengths[failed][0] as usize],
    };
    add_up(ranks, &mut bytes)?;
    let bytes: Vec<u8> = bytes.into_iter().map(|byte| byte as u8).collect();
    let cause = String::from_utf8_lossy(&bytes);
    own.and(Err(Error::input(format!("rank {failed}"), cause.trim_end()).into()))
}

/// Whether each of these holds on any rank.
pub(crate) fn any<const N: usize>(ranks: &dyn Ranks, own: [bool; N]) -> [bool; N] {
    let mut counts = [0.0; N];
    // A rank that is lost also fails the next sum, which has a way to report it.
    ranks.sum_f32(&own.map(f32::from), &mut counts).map_or(own, |()| counts.map(|it| it > 0.0))
}

/// Replaces each number by its sum over the ranks.
pub(crate) fn add_up(ranks: &dyn Ranks, numbers: &mut [f64]) -> Result<()> {
    if ranks.count() > 1 {
        let terms = numbers.to_vec();
        ranks.sum_f64(&terms, numbers)?;
    }
    Ok(())
}

/// Every rank's numbers, in order.
fn gather<const N: usize>(ranks: &dyn Ranks, own: [f64; N]) -> Result<Vec<[f64; N]>> {
    let mut all = vec![[0.0; N]; ranks.count()];
    all[ranks.rank()] = own;
    add_up(ranks, all.as_flattened_mut())?;
    Ok(all)
}
