//! The elementwise operations.

/// An operation on one to three numbers, `a`, `b` and `c`. A NaN argument gives NaN, except that
/// comparisons with it are false. Truth is 1 and falsehood 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// `a`
    Copy,
    /// `-a`
    Neg,
    /// `|a|`
    Abs,
    /// -1, 0 or 1
    Sign,
    /// The largest whole number that is not above `a`
    Floor,
    /// `max(a, 0)`
    Relu,
    /// `√a`
    Sqrt,
    /// `eᵃ`
    Exp,
    /// `eᵃ - 1`
    Expm1,
    /// `ln a`
    Log,
    /// `ln(1 + a)`
    Log1p,
    /// `tanh a`
    Tanh,
    /// `1 / (1 + e⁻ᵃ)`
    Sigmoid,
    /// `ln(1 + eᵃ)`
    Softplus,
    /// `erf a`
    Erf,
    /// `sin a`
    Sin,
    /// `cos a`
    Cos,
    /// `arctan a`
    Atan,
    /// The index `a` as a number
    ToReal,
    /// `a + b`
    Add,
    /// `a - b`
    Sub,
    /// `a b`
    Mul,
    /// `a / b`
    Div,
    /// `aᵇ`
    Pow,
    /// `max(a, b)`
    Max,
    /// `min(a, b)`
    Min,
    /// `a < b`
    Less,
    /// `a = b`
    Equal,
    /// A uniform number in [0, 1) that depends only on the indices `a`, a counter, and `b`, a key
    Random,
    /// `b` if `a > 0`, else `c`
    Select,
    /// `a b + c`
    MulAdd,
    /// `c - a b`
    MulSub,
    /// `a + c (b - a)`
    Lerp,
    /// `a + c (b² - a)`
    LerpSquare,
    /// `a / (√b + c)`
    DivRoot,
}

impl Op {
    /// Roughly how many simple vector operations this takes, for sharing work between threads.
    pub const fn cost(self) -> usize {
        use Op::*;
        match self {
            Sin | Cos | Atan | Pow => 200,
            Exp | Expm1 | Log | Log1p | Tanh | Sigmoid | Softplus | Erf => 16,
            Sqrt | Div | DivRoot | Random => 6,
            _ => 1,
        }
    }

    /// [`Op::Random`] on one counter and key.
    #[inline(always)]
    pub fn random(counter: u32, key: u32) -> f32 {
        // Wellons's `lowbias32` mixer, twice, so that nearby keys give unrelated streams.
        let mix = |x: u32| {
            let x = (x ^ x >> 16).wrapping_mul(0x7feb_352d);
            let x = (x ^ x >> 15).wrapping_mul(0x846c_a68b);
            x ^ x >> 16
        };
        (mix(mix(counter) ^ key) >> 8) as i32 as f32 / (1 << 24) as f32
    }
}
