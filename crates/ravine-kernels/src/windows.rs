//! Windows that slide over images, and the matrix that has one of them in each row.

use std::ops::Range;
use std::slice;

use fearless_simd::prelude::*;

use crate::memory::{copy, load, store};
use crate::real::{Real, Vector};

/// Where windows lie on a batch of contiguous images. Each pair is down and then across.
///
/// Windows are numbered image by image and row by row. At least one fits on an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Windows {
    /// How many images there are, and their height, width and channels.
    pub images: [usize; 4],
    /// The size of a window in pixels.
    pub size: [usize; 2],
    /// The step from one window to the next.
    pub stride: [usize; 2],
    /// How many pixels of zeros lie on each side of an image.
    pub pad: [usize; 2],
}

impl Windows {
    /// How many fit on one image, down and across.
    #[inline(always)]
    pub fn grid(&self) -> [usize; 2] {
        let Self { images, size, stride, pad } = self;
        [0, 1].map(|axis| (images[1 + axis] + 2 * pad[axis] - size[axis]) / stride[axis] + 1)
    }

    /// How many there are on all images.
    pub fn count(&self) -> usize {
        self.images[0] * self.grid().iter().product::<usize>()
    }

    /// How many numbers one holds.
    pub fn numbers(&self) -> usize {
        self.size[0] * self.size[1] * self.images[3]
    }

    /// Copies some windows to the rows of a matrix, which lie `pitch` apart.
    ///
    /// # Safety
    /// The images and the matrix are valid and apart.
    #[inline(always)]
    pub(crate) unsafe fn unfold<S: Simd, T: Real>(
        &self,
        simd: S,
        windows: Range<usize>,
        images: *const T,
        (matrix, pitch): (*mut T, usize),
    ) {
        self.each_run(
            windows,
            pitch,
            // SAFETY: each run lies inside both.
            #[inline(always)]
            |cell, pixel, len| unsafe { copy(simd, images.add(pixel), matrix.add(cell), len) },
            // SAFETY: as above.
            #[inline(always)]
            |cell, len| unsafe { slice::from_raw_parts_mut(matrix.add(cell), len).fill(T::ZERO) },
        );
    }

    /// The transpose of [`Self::unfold`]: adds each row of the matrix to its window.
    /// A pixel gets its terms in the order of their windows.
    ///
    /// # Safety
    /// The images and the matrix are valid and apart.
    #[inline(always)]
    pub(crate) unsafe fn fold<S: Simd, T: Real>(
        &self,
        simd: S,
        windows: Range<usize>,
        images: *mut T,
        (matrix, pitch): (*mut T, usize),
    ) {
        let lanes = Vector::<S, T>::LEN;
        self.each_run(
            windows,
            pitch,
            // SAFETY: each run lies inside both.
            #[inline(always)]
            |cell, pixel, len| unsafe {
                let (from, to, mut at) = (matrix.add(cell), images.add(pixel), 0);
                while at + lanes <= len {
                    let term: Vector<S, T> = load(simd, from.add(at));
                    store(term + load::<S, Vector<S, T>>(simd, to.add(at)), to.add(at));
                    at += lanes;
                }
                (at..len).for_each(|at| *to.add(at) += *from.add(at));
            },
            |_, _| {},
        );
    }

    /// Visits each row of each window. What is `inside` an image comes with its offsets in the
    /// matrix and in the images and its length, and what is `outside` without the second.
    #[inline(always)]
    fn each_run(
        &self,
        windows: Range<usize>,
        pitch: usize,
        inside: impl Fn(usize, usize, usize),
        outside: impl Fn(usize, usize),
    ) {
        let Self { images: [_, height, width, channels], size, stride, pad } = *self;
        let [down, across] = self.grid();
        // Across an image, everything is counted in numbers and not in pixels.
        let [run, step, margin, line] = [size[1], stride[1], pad[1], width].map(|n| n * channels);
        let (strip, mut first) = (windows.start / across, windows.start % across);
        let (mut image, mut row, mut done) = (strip / down, strip % down, 0);
        while done < windows.len() {
            let count = (across - first).min(windows.len() - done);
            for tap in 0..size[0] {
                let y = (row * stride[0] + tap).wrapping_sub(pad[0]);
                let (mut cell, mut left) = (done * pitch + tap * run, first * step);
                if y >= height {
                    (0..count).for_each(|index| outside(cell + index * pitch, run));
                    continue;
                }
                let start = (image * height + y) * line;
                for _ in 0..count {
                    if left >= margin && left + run <= margin + line {
                        inside(cell, start + left - margin, run);
                    } else {
                        let before = margin.saturating_sub(left).min(run);
                        let kept = (margin + line).saturating_sub(left).min(run) - before;
                        outside(cell, run);
                        inside(cell + before, start + left.saturating_sub(margin).min(line), kept);
                    }
                    (cell, left) = (cell + pitch, left + step);
                }
            }
            (done, first) = (done + count, 0);
            (image, row) = if row + 1 == down { (image + 1, 0) } else { (image, row + 1) };
        }
    }
}
