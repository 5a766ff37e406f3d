//! The dense product on slices.

use crate::{Factor, Isa, Kernel, Part, Place, Product, Real, Scratch, Spaces};

/// Multiplies row-major matrices on the calling thread, and keeps the space that this takes.
pub struct Multiplier<T> {
    scratch: Scratch<T>,
    isa: Isa,
}

impl<T: Real> Default for Multiplier<T> {
    fn default() -> Self {
        Self { scratch: Scratch::new([]), isa: Isa::best() }
    }
}

impl<T: Real> Multiplier<T> {
    /// `out = left × right`, where `left` is `rows × depth` and `right` is `depth × columns`.
    ///
    /// # Panics
    /// If a slice's length does not match its shape.
    pub fn multiply(&mut self, left: &[T], right: &[T], out: &mut [T], shape: [usize; 3]) {
        let [rows, depth, columns] = shape;
        let sizes =
            [rows.checked_mul(depth), depth.checked_mul(columns), rows.checked_mul(columns)];
        assert_eq!([left.len(), right.len(), out.len()].map(Some), sizes, "shape {shape:?}");
        if shape.contains(&0) {
            return out.fill(T::ZERO);
        }
        let product = product(shape);
        let space = product.panel_space::<T>();
        let kernel = Kernel::Product(product);
        if self.scratch.panels.len() < space {
            self.scratch = Scratch::new([&kernel]);
        }
        let part = Part { rows: 0..rows, columns: 0..columns };
        let spaces = [left.as_ptr().cast_mut(), right.as_ptr().cast_mut(), out.as_mut_ptr()];
        // SAFETY: the part is the whole product and the scratch has room for it. The operands are
        // the slices checked above, of which only `out`, borrowed exclusively, is written.
        unsafe { kernel.run(&part, Spaces(&spaces), &mut self.scratch, self.isa) };
    }
}

fn product([rows, depth, columns]: [usize; 3]) -> Product {
    let place = |space| Place { space, offset: 0 };
    Product {
        batch: 1,
        rows,
        columns,
        depth,
        shortfall: 0,
        left: Factor { place: place(0), strides: [0, depth, 1] },
        right: Factor { place: place(1), strides: [0, columns, 1] },
        out: place(2),
        epilogue: None,
        kept: None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_multiplier_serves_every_shape() {
        let mut multiplier = Multiplier::default();
        for shape @ [rows, depth, columns] in [[1, 1, 1], [7, 300, 48], [5, 0, 3], [90, 9, 70]] {
            let whole = |len: usize| (0..len).map(|at| (at % 7) as f32 - 3.0).collect::<Vec<_>>();
            let (left, right) = (whole(rows * depth), whole(depth * columns));
            let mut out = vec![f32::NAN; rows * columns];
            multiplier.multiply(&left, &right, &mut out, shape);
            for (at, &found) in out.iter().enumerate() {
                let term = |k| left[at / columns * depth + k] * right[k * columns + at % columns];
                assert_eq!(found, (0..depth).map(term).sum::<f32>());
            }
        }
    }
}
