//! Images as sequences.

use rand::{Rng, SeedableRng};
use ravine_graph::{Random, Tensor, fail};

use crate::{Layer, Mode};

/// Turns rows of `[height, width]` or `[height, width, channels]` into `[steps, channels]`, with a
/// pixel at each step. A flat row is an image of one line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pixels(pub Shuffle);

/// The order in which pixels are read. It is the same for every image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shuffle {
    /// Line by line.
    None,
    /// At random, from this seed.
    Random(u64),
    /// By their numbers with the bits reversed, as in the HiPPO and S4 papers.
    BitReversal,
}

impl Layer for Pixels {
    fn forward(&self, x: Tensor, _: Mode) -> Tensor {
        let (rows, steps, channels) = match *x.shape() {
            [rows, width] => (rows, width, 1),
            [rows, height, width] => (rows, height * width, 1),
            [rows, height, width, channels] => (rows, height * width, channels),
            _ => return fail(format!("pixels: shape {:?} is not a batch of images", x.shape())),
        };
        let x = x.reshape([rows, steps, channels]);
        let mut order: Vec<u32> = (0..steps as u32).collect();
        match self.0 {
            Shuffle::None => return x,
            Shuffle::BitReversal => order.sort_by_key(|pixel| pixel.reverse_bits()),
            // `rand` keeps its generator's stream between versions, but not its shuffle.
            Shuffle::Random(seed) => {
                let mut random = Random::seed_from_u64(seed);
                let keys: Vec<u64> = order.iter().map(|_| random.next_u64()).collect();
                order.sort_by_key(|&pixel| keys[pixel as usize]);
            }
        }
        x.swap_axes(0, 1).gather(Tensor::indices(&order)).swap_axes(0, 1)
    }
}
