//! Pooling, and its transpose.

use std::fmt;
use std::ops::Range;

use fearless_simd::prelude::*;

use crate::memory::{load, load_first, store, store_first};
use crate::real::{Real, Vector};
use crate::{Place, Spaces, Windows};

/// In each window and channel, takes the value at the pixel where a guide is first largest or NaN.
/// Without a guide it takes the sum. Either is linear in the values.
#[derive(Clone, Debug)]
pub struct Pool {
    /// They lie side by side, with no padding.
    pub windows: Windows,
    /// Whether this is the transpose, which spreads each value to the pixels that it would be
    /// taken from, and zero to the rest.
    pub spreads: bool,
    /// The contiguous values.
    pub values: Place,
    /// Contiguous images.
    pub guide: Option<Place>,
    /// The contiguous result.
    pub out: Place,
}

impl Pool {
    pub(crate) fn cost(&self) -> usize {
        16 * self.windows.images.iter().product::<usize>()
    }

    /// # Safety
    /// As for [`crate::Kernel::run`].
    #[inline(never)]
    pub(crate) unsafe fn run<S: Simd, T: Real>(
        &self,
        simd: S,
        images: &Range<usize>,
        spaces: Spaces<'_, T>,
    ) {
        simd.vectorize(
            // SAFETY: the caller's promise.
            #[inline(always)]
            || unsafe {
                // The commonest window gets loops of known length.
                match self.windows.size {
                    [2, 2] => self.run_sized(simd, [2, 2], images, spaces),
                    size => self.run_sized(simd, size, images, spaces),
                }
            },
        )
    }

    #[inline(always)]
    unsafe fn run_sized<S: Simd, T: Real>(
        &self,
        simd: S,
        size: [usize; 2],
        images: &Range<usize>,
        spaces: Spaces<'_, T>,
    ) {
        let ([_, height, width, channels], [down, across]) =
            (self.windows.images, self.windows.grid());
        let (line, lanes) = (width * channels, Vector::<S, T>::LEN);
        let (values, out) = (spaces.at(self.values), spaces.at(self.out));
        let guide = self.guide.map(|place| spaces.at(place));
        let [zero, one] = [0u8, 1].map(|number| Vector::<S, T>::splat(simd, T::from(number)));

        // Some channels of one window, at these offsets in the images and in the pooled images.
        macro_rules! pool {
            ($corner:expr, $pooled:expr, $read:expr, $write:expr) => {{
                macro_rules! each_pixel {
                    (|$at:ident| $body:expr) => {
                        for y in 0..size[0] {
                            for x in 0..size[1] {
                                let $at = $corner + y * line + x * channels;
                                $body;
                            }
                        }
                    };
                }
                // Spreading picks the pixel's number in place of its value.
                let (mut taken, mut number) = (zero, zero);
                if let Some(guide) = guide {
                    let mut best: Vector<S, T> = $read(guide.add($corner));
                    taken = if self.spreads { zero } else { $read(values.add($corner)) };
                    each_pixel!(|at| {
                        let rival: Vector<S, T> = $read(guide.add(at));
                        let wins = rival.simd_gt(best) | rival.is_nan();
                        let value = if self.spreads { number } else { $read(values.add(at)) };
                        (best, taken) = (wins.select(rival, best), wins.select(value, taken));
                        number += one;
                    });
                } else if !self.spreads {
                    each_pixel!(|at| taken += $read(values.add(at)));
                }
                if self.spreads {
                    let value: Vector<S, T> = $read(values.add($pooled));
                    let step = if guide.is_some() { one } else { zero };
                    each_pixel!(|at| {
                        $write(taken.simd_eq(zero).select(value, zero), out.add(at));
                        taken -= step;
                    });
                } else {
                    $write(taken, out.add($pooled));
                }
            }};
        }

        for image in images.clone() {
            // SAFETY: every window lies inside its image, and every vector inside its pixel.
            unsafe {
                if self.spreads && [down * size[0], across * size[1]] != [height, width] {
                    out.add(image * height * line).write_bytes(0, height * line);
                }
                for row in 0..down {
                    for column in 0..across {
                        let corner =
                            (image * height + row * size[0]) * line + column * size[1] * channels;
                        let pooled = ((image * down + row) * across + column) * channels;
                        let mut at = 0;
                        while at + lanes <= channels {
                            pool!(
                                corner + at,
                                pooled + at,
                                |from| load::<S, Vector<S, T>>(simd, from),
                                store
                            );
                            at += lanes;
                        }
                        if at < channels {
                            let rest = channels - at;
                            pool!(
                                corner + at,
                                pooled + at,
                                |from| load_first::<S, T>(simd, from, rest),
                                |vector, to| store_first::<S, T>(vector, to, rest)
                            );
                        }
                    }
                }
            }
        }
    }
}

impl fmt::Display for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = if self.spreads { "spread" } else { "pool" };
        let rule = if self.guide.is_some() { "largest" } else { "all" };
        write!(f, "{verb} {:?}, {rule} of {:?}", self.windows.images, self.windows.size)
    }
}
