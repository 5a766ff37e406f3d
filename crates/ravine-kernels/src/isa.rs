//! The choice of vector instructions, made at run time.

use std::sync::LazyLock;

use fearless_simd::{Level, Simd, SimdBase};

/// A vector instruction set that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct Isa(pub(crate) Level);

impl Isa {
    /// The fastest one, unless `RAVINE_ISA` names another that is there: `avx2`, `sse4_2` or `sse2`.
    /// Machines that use the same one compute the same bits.
    pub fn best() -> Self {
        static BEST: LazyLock<Isa> = LazyLock::new(|| {
            let asked = std::env::var("RAVINE_ISA").ok();
            let is_asked = |isa: &Isa| Some(isa.name()) == asked.as_deref();
            Isa::all().into_iter().find(is_asked).unwrap_or(Isa(Level::new()))
        });
        *BEST
    }

    fn name(self) -> &'static str {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Level::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Level::Sse4_2(_) => "sse4_2",
            #[cfg(target_arch = "x86_64")]
            Level::Sse2(_) => "sse2",
            _ => "best",
        }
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

/// Whether there are 32 vector registers rather than 16.
pub(crate) const fn has_32_registers<S: Simd>() -> bool {
    cfg!(target_arch = "aarch64") || S::u8s::LEN == 64
}

/// Whether part of a vector can be loaded as fast as a whole one.
pub(crate) const fn has_masked_loads<S: Simd>() -> bool {
    cfg!(target_arch = "x86_64") && S::u8s::LEN >= 32
}
