//! Windows that slide over images, and where their numbers lie.

use std::ops::Range;
use std::slice;

use fearless_simd::prelude::*;

use crate::memory::{load, store};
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

    /// The height of an image with its padding, and the numbers in one line of it.
    #[inline(always)]
    fn padded(&self) -> [usize; 2] {
        let Self { images: [_, height, width, channels], pad, .. } = *self;
        [height + 2 * pad[0], (width + 2 * pad[1]) * channels]
    }

    /// The most numbers of the padded images that so many neighbouring windows can span.
    pub(crate) fn reach(&self, windows: usize) -> usize {
        let ([height, line], [down, across]) = (self.padded(), self.grid());
        let strips = windows.div_ceil(across);
        let advance = self.stride[0].min(height);
        let lines = strips * advance + (strips.div_ceil(down) + 1) * self.size[0];
        lines.min(self.images[0] * height) * line
    }

    /// Writes how far each number of a window lies from its first, in the padded images.
    /// `mirrored` takes the pixels from last to first.
    pub(crate) fn locate_numbers(&self, mirrored: bool, offsets: &mut [usize]) {
        let (channels, line) = (self.images[3], self.padded()[1]);
        let last = self.size[0] * self.size[1] - 1;
        for (index, pixel) in offsets.chunks_mut(channels).enumerate() {
            let index = if mirrored { last - index } else { index };
            let first = index / self.size[1] * line + index % self.size[1] * channels;
            pixel.iter_mut().zip(first..).for_each(|(to, offset)| *to = offset);
        }
    }

    /// Returns the stretch of the padded images that holds the windows from `first` on, and writes
    /// where each starts in it.
    #[inline(always)]
    pub(crate) fn locate(&self, first: usize, offsets: &mut [usize]) -> Range<usize> {
        let ([height, line], [down, across]) = (self.padded(), self.grid());
        let step = self.stride[1] * self.images[3];
        let top = |strip: usize| (strip / down * height + strip % down * self.stride[0]) * line;
        let (mut strip, mut column) = (first / across, first % across);
        let (start, mut done) = (top(strip) + column * step, 0);
        while done < offsets.len() {
            let count = (across - column).min(offsets.len() - done);
            let mut offset = top(strip) + column * step - start;
            for to in &mut offsets[done..][..count] {
                (*to, offset) = (offset, offset + step);
            }
            (strip, column, done) = (strip + 1, 0, done + count);
        }
        let window = (self.size[0] - 1) * line + self.size[1] * self.images[3];
        start..start + offsets[done - 1] + window
    }

    /// Writes a stretch of the padded images.
    ///
    /// # Safety
    /// The images are valid, and apart from `to`.
    #[inline(always)]
    pub(crate) unsafe fn write_padded<T: Real>(
        &self,
        images: *const T,
        start: usize,
        to: &mut [T],
    ) {
        let Self { images: [_, height, width, channels], pad, .. } = *self;
        let ([padded_height, line], end) = (self.padded(), start + to.len());
        let mut done = 0;
        for row in start / line..end.div_ceil(line) {
            let y = (row % padded_height).wrapping_sub(pad[0]);
            let first = row * line + pad[1] * channels;
            let inside = first.max(start)..end.min(first + width * channels);
            if y < height && !inside.is_empty() {
                let offset = (row / padded_height * height + y) * width * channels;
                // SAFETY: this is part of one line of an image.
                let pixels = unsafe {
                    slice::from_raw_parts(images.add(offset + inside.start - first), inside.len())
                };
                to[done..inside.start - start].fill(T::ZERO);
                done = inside.end - start;
                to[inside.start - start..done].copy_from_slice(pixels);
            }
        }
        to[done..].fill(T::ZERO);
    }

    /// Adds each row of a matrix, whose rows lie `pitch` apart, to its window.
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
        let Self { images: [_, height, width, channels], size, stride, pad } = *self;
        let ([down, across], lanes) = (self.grid(), Vector::<S, T>::LEN);
        // Across an image, everything is counted in numbers and not in pixels.
        let [run, step, margin, line] = [size[1], stride[1], pad[1], width].map(|n| n * channels);
        let (strip, mut first) = (windows.start / across, windows.start % across);
        let (mut image, mut row, mut done) = (strip / down, strip % down, 0);
        while done < windows.len() {
            let count = (across - first).min(windows.len() - done);
            for tap in 0..size[0] {
                let y = (row * stride[0] + tap).wrapping_sub(pad[0]);
                for index in 0..if y < height { count } else { 0 } {
                    let left = (first + index) * step;
                    let from = matrix.wrapping_add((done + index) * pitch + tap * run);
                    let to = images
                        .wrapping_add((image * height + y) * line + left)
                        .wrapping_sub(margin);
                    let mut at = margin.saturating_sub(left);
                    let end = (margin + line).saturating_sub(left).min(run);
                    // SAFETY: from `at` to `end`, this row of the window lies inside its image.
                    unsafe {
                        while at + lanes <= end {
                            let term: Vector<S, T> = load(simd, from.add(at));
                            let sum = to.wrapping_add(at);
                            store(term + load::<S, Vector<S, T>>(simd, sum), sum);
                            at += lanes;
                        }
                        (at..end).for_each(|at| *to.wrapping_add(at) += *from.add(at));
                    }
                }
            }
            (done, first) = (done + count, 0);
            (image, row) = if row + 1 == down { (image + 1, 0) } else { (image, row + 1) };
        }
    }
}
