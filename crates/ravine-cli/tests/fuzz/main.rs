//! Fuzzing every parser and the model loader, from seeds of our own.
//!
//! As a test, each target tries a few hundred cases, the same ones every time. For a long run:
//!
//! ```sh
//! RAVINE_FUZZ_MINUTES=10 cargo test --workspace --test fuzz data::csv -- --nocapture
//! ```

mod commands;
mod data;
mod engine;
mod models;
mod mutate;
mod settings;
