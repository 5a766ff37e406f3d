//! Ranks that `mpirun` started.

use mpi::Threading;
use mpi::collective::SystemOperation;
use mpi::environment::Universe;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Equivalence};

use super::Ranks;
use crate::{Error, Result, graph};

/// This process's place among those of an MPI job. Dropping it waits for the others to finish.
///
/// MPI reports no errors to its callers: if a rank dies, its launcher ends the rest.
pub struct Mpi {
    world: SimpleCommunicator,
    _universe: Universe,
}

impl Mpi {
    /// Starts MPI, which a process can do only once.
    pub fn join() -> Result<Self> {
        // Other threads compute, but only this one calls MPI.
        let started = mpi::initialize_with_threading(Threading::Funneled);
        let (universe, _) = started.ok_or_else(|| Error::input("MPI", "it was started before"))?;
        Ok(Self { world: universe.world(), _universe: universe })
    }

    fn sum<T: Equivalence>(&self, terms: &[T], sums: &mut [T]) -> graph::Result<()> {
        self.world.all_reduce_into(terms, sums, SystemOperation::sum());
        Ok(())
    }
}

impl Ranks for Mpi {
    fn rank(&self) -> usize {
        self.world.rank() as usize
    }

    fn count(&self) -> usize {
        self.world.size() as usize
    }

    fn sum_f32(&self, terms: &[f32], sums: &mut [f32]) -> graph::Result<()> {
        self.sum(terms, sums)
    }

    fn sum_f64(&self, terms: &[f64], sums: &mut [f64]) -> graph::Result<()> {
        self.sum(terms, sums)
    }
}

impl Drop for Mpi {
    fn drop(&mut self) {
        // The others are waiting in a sum, so they would never finish.
        if std::thread::panicking() {
            self.world.abort(101);
        }
    }
}
