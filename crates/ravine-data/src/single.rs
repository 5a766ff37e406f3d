//! An `f32` as the number that its shortest spelling means, without spelling it.
//!
//! The decimals that round to a float span one gap between floats. If 10^k is the largest power
//! within that gap, they include at most one multiple of 10^(k+1), which is then the shortest; and
//! else the nearest multiple of 10^k is. Giulietti, *The Schubfach way to render doubles*, 2020.

/// By the exponent of a float's last bit, from 0 down: 10^-(k+1), and half the gap times that.
const SCALES: [(f64, f64); 70] = {
    let (mut scales, mut gap, mut scale, mut at) = ([(1.0, 0.5); 70], 0.5, 1.0, 1);
    while at < scales.len() {
        if gap * scale * 10.0 < 1.0 {
            scale *= 10.0;
        }
        scales[at] = (scale, 0.5 * gap * scale);
        (gap, at) = (gap / 2.0, at + 1);
    }
    scales
};
/// The biased exponent of the floats whose last bit is worth 1.
const UNITS: u32 = 150;

/// The `f64` nearest to the shortest decimal that reads back as `x`.
#[inline(always)]
pub(crate) fn as_spelt(x: f32) -> f64 {
    let (bits, size) = (x.abs().to_bits(), f64::from(x.abs()));
    // Below a power of two the gap is half as wide, which matters only to those with many digits.
    let is_lopsided = (bits << 9 == 0) & (size < 1e-3);
    match SCALES.get(UNITS.wrapping_sub(bits >> 23) as usize) {
        Some(&(scale, reach)) if !is_lopsided => {
            let nearest = |x: f64| f64::from((x + 0.5) as i32);
            let (scaled, finer) = (size * scale, 10.0 * scale);
            let is_short = (nearest(scaled) - scaled).abs() < reach;
            let scale = std::hint::select_unpredictable(is_short, scale, finer);
            // Both numbers are exact, so the quotient is rounded correctly.
            (nearest(size * scale) / scale).copysign(x.into())
        }
        _ if bits == 0 || !x.is_finite() => x.into(),
        _ => through_text(x),
    }
}

#[cold]
fn through_text(x: f32) -> f64 {
    format!("{x:e}").parse().expect("a float's spelling is a number")
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

    #[test]
    fn values_are_those_of_the_standard_spelling() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        // Floats with few bits set lie halfway between two decimals.
        let any = (0..200_000).map(|_| rng.random::<u32>() >> rng.random_range(0..2));
        let plain = (0..1 << 16).map(|high| high << 16);
        for x in any.chain(plain).map(f32::from_bits).filter(|x| !x.is_nan()) {
            let spelt: f64 = format!("{x:?}").parse().unwrap();
            assert_eq!(super::as_spelt(x).to_bits(), spelt.to_bits(), "{x:?}");
        }
    }
}
