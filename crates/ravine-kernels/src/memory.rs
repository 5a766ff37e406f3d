//! How kernels name memory, and the small moves that they all make.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;
use std::{fmt, ptr, slice};

#[cfg(target_arch = "x86_64")]
use fearless_simd::Level;
use fearless_simd::prelude::*;

use crate::real::{Real, Vector};

/// Where an operand starts: an offset, in numbers, into one of the caller's [`Spaces`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// Which space.
    pub space: usize,
    /// How far into it.
    pub offset: usize,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "@{}+{}", self.space, self.offset)
    }
}

/// The start of each stretch of memory that a kernel may name.
#[derive(Clone, Copy)]
pub struct Spaces<'a, T>(pub &'a [*mut T]);

// SAFETY: these are only addresses; whoever reads or writes through them answers for it.
unsafe impl<T> Sync for Spaces<'_, T> {}

impl<T> Spaces<'_, T> {
    /// The address of a place.
    #[inline(always)]
    pub fn at(&self, place: Place) -> *mut T {
        self.0[place.space].wrapping_add(place.offset)
    }
}

/// # Safety
/// One vector's worth of numbers must be readable at `from`.
#[inline(always)]
pub(crate) unsafe fn load<S: Simd, V: SimdBase<S>>(simd: S, from: *const V::Element) -> V {
    // SAFETY: the caller's promise.
    V::from_slice(simd, unsafe { slice::from_raw_parts(from, V::LEN) })
}

/// # Safety
/// One vector's worth of numbers must be writable at `to`.
#[inline(always)]
pub(crate) unsafe fn store<S: Simd, V: SimdBase<S>>(vector: V, to: *mut V::Element) {
    // SAFETY: the caller's promise.
    vector.store_slice(unsafe { slice::from_raw_parts_mut(to, V::LEN) });
}

/// The first `count` lanes of a vector, at most all; the rest are zero.
///
/// # Safety
/// That many numbers must be readable at `from`.
#[inline(always)]
pub(crate) unsafe fn load_first<S: Simd, T: Real>(
    simd: S,
    from: *const T,
    count: usize,
) -> Vector<S, T> {
    let mut padded = [T::ZERO; 16];
    let to = padded.as_mut_ptr();
    // SAFETY: only `count` lanes are read, by instructions that the level has.
    unsafe {
        match simd.level() {
            #[cfg(target_arch = "x86_64")]
            Level::Avx512(_) => {
                let mask = first_bits(words::<T>(count));
                _mm512_storeu_ps(to.cast(), _mm512_maskz_loadu_ps(mask, from.cast()));
            }
            #[cfg(target_arch = "x86_64")]
            Level::Avx2(_) => {
                let words = _mm256_set1_epi32(words::<T>(count) as i32);
                let mask = _mm256_cmpgt_epi32(words, _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
                _mm256_storeu_ps(to.cast(), _mm256_maskload_ps(from.cast(), mask));
            }
            _ => copy_short(from, to, count),
        }
        load(simd, to)
    }
}

/// Stores the first `count` lanes of a vector, at most all.
///
/// # Safety
/// That many numbers must be writable at `to`.
#[inline(always)]
pub(crate) unsafe fn store_first<S: Simd, T: Real>(vector: Vector<S, T>, to: *mut T, count: usize) {
    let from = vector.as_slice().as_ptr();
    // SAFETY: only `count` lanes are written, by instructions that the level has.
    unsafe {
        match vector.token().level() {
            #[cfg(target_arch = "x86_64")]
            Level::Avx512(_) => {
                let mask = first_bits(words::<T>(count));
                _mm512_mask_storeu_ps(to.cast(), mask, _mm512_loadu_ps(from.cast()));
            }
            // AVX2's masked store is slow on many processors.
            _ if count == Vector::<S, T>::LEN => store(vector, to),
            _ => copy_short(from, to, count),
        }
    }
}

/// The length of `count` numbers in 32-bit words.
#[cfg(target_arch = "x86_64")]
const fn words<T>(count: usize) -> usize {
    count * (size_of::<T>() / 4)
}

#[cfg(target_arch = "x86_64")]
const fn first_bits(count: usize) -> u16 {
    ((1u32 << count) - 1) as u16
}

/// Copies fewer than 16 numbers in a few fixed-size moves, where `memcpy` would cost a call.
///
/// # Safety
/// As for [`ptr::copy_nonoverlapping`].
#[inline(always)]
pub(crate) unsafe fn copy_short<T>(from: *const T, to: *mut T, count: usize) {
    // SAFETY: two moves of `size` cover `size..2 * size` numbers and stay inside them.
    let both_ends = |size: usize| unsafe {
        ptr::copy_nonoverlapping(from, to, size);
        ptr::copy_nonoverlapping(from.add(count - size), to.add(count - size), size);
    };
    match count {
        8.. => both_ends(8),
        4.. => both_ends(4),
        2.. => both_ends(2),
        1 => both_ends(1),
        0 => {}
    }
}

/// Copies any count of numbers with inline vector moves.
///
/// # Safety
/// As for [`ptr::copy_nonoverlapping`].
#[inline(always)]
pub(crate) unsafe fn copy<S: Simd, T: Real>(simd: S, from: *const T, to: *mut T, count: usize) {
    let lanes = Vector::<S, T>::LEN;
    // SAFETY: every vector starts at or before `count - lanes`.
    unsafe {
        let Some(last) = count.checked_sub(lanes) else { return copy_short(from, to, count) };
        let mut at = 0;
        while at < last {
            // The `min` changes nothing, but stops the loop from being turned back into a call.
            store(load::<S, Vector<S, T>>(simd, from.add(at.min(last))), to.add(at));
            at += lanes;
        }
        store(load::<S, Vector<S, T>>(simd, from.add(last)), to.add(last));
    }
}

/// Asks for the cache line at `address`, which need not be valid.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and every x86-64 processor has it.
    unsafe {
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// The same, and takes the line from other cores now, so that a store need not wait for that.
#[inline(always)]
pub(crate) fn prefetch_to_write<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and x86-64 processors without this one skip it.
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) address.addr(), options(nomem, nostack, preserves_flags));
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
