//! `mpirun ravine train`: the first rank speaks and writes for them all.

use ravine::ranks::Ranks;
use ravine::{Observer, Settings, Status};

use crate::failure::Outcome;
use crate::interrupt::Interrupt;

/// One of these is set by Open MPI's launcher, MPICH's and Slurm's. Without a launcher, starting
/// MPI would only cost time.
const LAUNCHED: [&str; 2] = ["PMIX_RANK", "PMI_RANK"];

/// Runs a command as one of the ranks that a launcher started, or else alone.
pub fn each(command: impl FnOnce(&dyn Ranks) -> Outcome) -> Outcome {
    if LAUNCHED.iter().any(|name| std::env::var_os(name).is_some()) {
        #[cfg(feature = "mpi")]
        return as_rank(command);
        #[cfg(not(feature = "mpi"))]
        crate::show::note("note: this build has no MPI, so each process trains a model of its own");
    }
    command(&())
}

#[cfg(feature = "mpi")]
fn as_rank(command: impl FnOnce(&dyn Ranks) -> Outcome) -> Outcome {
    let mpi = ravine::ranks::Mpi::join()?;
    let outcome = command(&mpi);
    // The first rank has heard of any failure, and a launcher that saw one in another would end it
    // before it could say so.
    if mpi.rank() == 0 { outcome } else { Ok(()) }
}

/// Watches a rank other than the first, which shows and saves nothing.
pub struct Follower<'a>(pub &'a Interrupt);

impl Observer for Follower<'_> {
    fn started(&mut self, _: &Settings) {
        self.0.defer();
    }

    fn keep_going(&mut self, _: Status) -> bool {
        !self.0.has_come()
    }
}
