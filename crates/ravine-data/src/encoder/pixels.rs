//! Pixels run from 0 to 255 or from 0 to 1, and a model that has learnt one cannot read the other.

use super::{Encoder, Input};
use crate::{Arrays, Error, Images, Result};

/// No image that was standardised rightly has a mean this many deviations from that of training.
const FARTHEST: f64 = 8.0;

impl Encoder {
    /// Refuses fractions of 1, if it was fitted on bytes.
    #[doc(hidden)]
    pub fn check_range_of_arrays(&self, arrays: &Arrays) -> Result<()> {
        let mut values = (0..arrays.values().len()).map(|at| arrays.values().get(at));
        if self.pixel_scale().is_some()
            && values.clone().all(|x| x.abs() <= 1.0)
            && values.any(|x| x.fract() != 0.0)
        {
            let cause = "its pixels are fractions of 1, but the model was trained on bytes from 0 \
                         to 255; multiply them by 255";
            return Err(Error::new(arrays.source(), cause));
        }
        Ok(())
    }

    /// Refuses bytes, if it was fitted on far smaller numbers.
    #[doc(hidden)]
    pub fn check_range_of_images(&self, images: &Images) -> Result<()> {
        let Input::Arrays(channels) = &self.0 else { return Ok(()) };
        let total: u64 = images.pixels.iter().map(|&byte| u64::from(byte)).sum();
        let mean = total as f64 / images.pixels.len() as f64;
        let is_far =
            |(centre, scale): (&f64, &f64)| *centre <= 1.0 && mean > centre + FARTHEST * scale;
        if channels.centre.iter().zip(&channels.scale).all(is_far) {
            let cause = "its pixels are bytes from 0 to 255, but the model was trained on far \
                         smaller numbers; give floats on the same scale as those";
            return Err(Error::new(&images.source, cause));
        }
        Ok(())
    }
}
