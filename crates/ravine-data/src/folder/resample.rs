//! Bringing a picture to a model's size and channels, the right way up.

use super::decode::Picture;

/// ITU-R BT.601's shares of red, green and blue in grey, which JPEG and Pillow use too.
const LUMA: [f32; 3] = [0.299, 0.587, 0.114];

/// Fills an image of `[height, width, channels]`. Each pixel is the mean of the area that it
/// covers in the picture, and what is transparent there counts as white.
pub(super) fn resample(picture: &Picture, [height, width, channels]: [usize; 3], to: &mut [u8]) {
    let Picture { header, bytes } = picture;
    let is_transposed = header.orientation > 4;
    let [rows, columns] = if is_transposed { [width, height] } else { [height, width] };
    let [down, across] = [covers(header.size[0], rows), covers(header.size[1], columns)];
    let samples = bytes.len() / (header.size[0] * header.size[1]);
    let colour = |y: usize, x: usize| {
        let (rgb, alpha) = match bytes[(y * header.size[1] + x) * samples..][..samples] {
            [red, green, blue, ref alpha @ ..] => ([red, green, blue], alpha.first()),
            ref grey => ([grey[0]; 3], grey.get(1)),
        };
        let opacity = alpha.map_or(1.0, |&alpha| f32::from(alpha) / 255.0);
        rgb.map(|value| 255.0 + (f32::from(value) - 255.0) * opacity)
    };

    for (at, pixel) in to.chunks_mut(channels).enumerate() {
        let (y, x) = (at / width, at % width);
        let (row, column) = if is_transposed { (x, y) } else { (y, x) };
        let row = if matches!(header.orientation, 3 | 4 | 6 | 7) { rows - 1 - row } else { row };
        let is_mirrored = matches!(header.orientation, 2 | 3 | 7 | 8);
        let column = if is_mirrored { columns - 1 - column } else { column };
        let mut mean = [0.0; 3];
        for &(y, of_row) in &down[row] {
            for &(x, of_column) in &across[column] {
                let rgb = colour(y, x);
                mean = [0, 1, 2].map(|k| mean[k] + of_row * of_column * rgb[k]);
            }
        }
        if channels == 1 {
            mean[0] = mean.iter().zip(LUMA).map(|(value, share)| value * share).sum();
        }
        pixel.iter_mut().zip(mean).for_each(|(to, value)| *to = (value + 0.5) as u8);
    }
}

/// For each of `new` cells along a side, those of the `old` cells that it covers, with their shares.
fn covers(old: usize, new: usize) -> Vec<Vec<(usize, f32)>> {
    // In these units an old cell is `new` long, and a new one `old`.
    let covered = |cell: usize| {
        let (start, end) = (cell * old, (cell + 1) * old);
        let overlap = |at: usize| end.min((at + 1) * new) - start.max(at * new);
        (start / new..end.div_ceil(new)).map(|at| (at, overlap(at) as f32 / old as f32)).collect()
    };
    (0..new).map(covered).collect()
}
