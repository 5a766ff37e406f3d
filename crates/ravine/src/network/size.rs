//! What to say when a batch is too large for a network.

use crate::{Error, graph, optim};

/// An error of the engine, with a remedy if it is about size.
pub(super) fn explained(error: optim::Error) -> Error {
    let excess = match &error {
        optim::Error::Graph(graph::Error::TooLarge(shape)) => {
            format!("has shape {shape:?} in one layer, which is over the limit of 2^31 values")
        }
        optim::Error::Graph(graph::Error::OutOfMemory(bytes)) => {
            format!("needs {} MiB of memory, which the system refuses", bytes >> 20)
        }
        _ => return error.into(),
    };
    let remedy = "train with a lower --batch-size or --image-size, or with narrower layers";
    Error::input("the network", format!("a batch {excess}; {remedy}"))
}
