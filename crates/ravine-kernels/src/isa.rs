//! The choice of vector instructions, made at run time.

use fearless_simd::Level;

/// A vector instruction set that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct Isa(pub(crate) Level);

impl Isa {
    /// The fastest one.
    pub fn best() -> Self {
        Self(Level::new())
    }

    /// Every one, for tests.
    pub fn all() -> Vec<Self> {
        let best = Level::new();
        #[cfg(target_arch = "x86_64")]
        let levels = [
            best.as_avx512().map(Level::Avx512),
            best.as_avx2().map(Level::Avx2),
            best.as_sse4_2().map(Level::Sse4_2),
            best.as_sse2().map(Level::Sse2),
        ];
        #[cfg(not(target_arch = "x86_64"))]
        let levels = [Some(best)];
        levels.into_iter().flatten().map(Self).collect()
    }
}

/// Whether there are 32 vector registers rather than 16, given the width of one in bytes.
pub(crate) const fn has_32_registers(vector_bytes: usize) -> bool {
    cfg!(target_arch = "aarch64") || vector_bytes == 64
}
