//! Readers, encoders and splits, in one program so that it is linked once.

mod arrays;
mod common;
mod containers;
mod encoder;
mod folder;
mod kinds;
mod large;
mod libsvm;
mod read;
mod split;
mod target;
