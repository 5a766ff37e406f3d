//! Operations on windows of images, `[rows, height, width, channels]`, and of sequences,
//! `[rows, steps, channels]`.

use crate::ir::{Kind, Op, Pass, Primitive, Windows};
use crate::trace::{MAX_SIZE, emit, fail};
use crate::{Shape, Tensor};

impl Tensor {
    /// Slides `filters` over images or sequences, with `pad` zeros on each side, as PyTorch's
    /// `conv2d` and `conv1d` do: they are not flipped.
    ///
    /// Their shape is `[height, width, channels, outputs]` or `[steps, channels, outputs]`.
    #[track_caller]
    pub fn convolve(self, filters: impl Into<Tensor>, stride: usize, pad: usize) -> Self {
        let filters = filters.into().expect("convolve", Kind::Real);
        let (shape, given) = (self.shape(), filters.shape());
        let (size, outputs) = match (&*shape, &*given) {
            (&[_, _, _, channels], &[height, width, read, outputs]) if read == channels => {
                ([height, width], outputs)
            }
            (&[_, _, channels], &[steps, read, outputs]) if read == channels => {
                ([1, steps], outputs)
            }
            _ => return fail(format!("convolve: filters {given:?} do not fit shape {shape:?}")),
        };
        let Some(windows) = self.windows("convolve", size, stride, pad) else { return self };
        let primitive = Primitive::Convolution(Pass::Outputs, windows);
        emit(primitive, &[self, filters], self.shape_after(&windows, outputs), Kind::Real)
    }

    /// The largest of each `size` by `size` pixels, or `size` steps, in each channel. What is left
    /// over at the far edges is dropped. The first of a tie gets the derivative, as in PyTorch.
    #[track_caller]
    pub fn max_pool(self, size: usize) -> Self {
        let relu_of = self
            .describe(|node| (node.primitive == Primitive::Map(Op::Relu)).then(|| node.args[0]));
        match relu_of {
            // The two commute, and this way round ReLU and its mask have far fewer numbers.
            Some(before) => self.sibling(before).max_pool(size).relu(),
            None => self.pool("max_pool", size, &[self, self]),
        }
    }

    /// The mean of the same windows as [`Self::max_pool`] has.
    #[track_caller]
    pub fn mean_pool(self, size: usize) -> Self {
        let axes = self.shape().len() as i32 - 2;
        self.pool("mean_pool", size, &[self]) / (size as f64).powi(axes)
    }

    #[track_caller]
    fn pool(self, name: &str, size: usize, args: &[Tensor]) -> Self {
        let height = if self.shape().len() == 3 { 1 } else { size };
        let Some(windows) = self.windows(name, [height, size], size, 0) else { return self };
        let shape = self.shape_after(&windows, windows.images[3]);
        emit(Primitive::Pool { windows, spreads: false }, args, shape, Kind::Real)
    }

    /// Reports it if no window fits. A sequence is an image of one row.
    #[track_caller]
    fn windows(self, name: &str, size: [usize; 2], stride: usize, pad: usize) -> Option<Windows> {
        let refuse = |cause: String| {
            fail(format!("{name}: {cause}"));
            None
        };
        let shape = self.expect(name, Kind::Real).shape();
        let (images, stride, pad) = match *shape {
            [rows, steps, channels] => ([rows, 1, steps, channels], [1, stride], [0, pad]),
            [rows, height, width, channels] => {
                ([rows, height, width, channels], [stride; 2], [pad; 2])
            }
            _ => return refuse(format!("shape {shape:?} is not that of images or sequences")),
        };
        if !(1..=MAX_SIZE).contains(&stride[1]) || pad[1] > MAX_SIZE {
            return refuse(format!("there is no stride of {} with a pad of {}", stride[1], pad[1]));
        }
        let padded = [images[1] + 2 * pad[0], images[2] + 2 * pad[1], images[3]];
        if padded.into_iter().fold(1, usize::saturating_mul) > MAX_SIZE {
            return refuse(format!(
                "a pad of {} makes an image of over {MAX_SIZE} numbers",
                pad[1]
            ));
        }
        match (0..2).find(|&axis| size[axis] > images[1 + axis] + 2 * pad[axis]) {
            Some(axis) => refuse(format!(
                "a window of {} does not fit in a length of {}",
                size[axis],
                images[1 + axis] + 2 * pad[axis]
            )),
            None => Some(Windows { images, size, stride, pad }),
        }
    }

    /// The shape that has this many channels for each window.
    fn shape_after(self, windows: &Windows, channels: usize) -> Shape {
        let [down, across] = windows.grid();
        let shape = Shape::from([windows.images[0], down, across, channels]);
        if self.shape().len() == 3 { shape.without(1) } else { shape }
    }
}
