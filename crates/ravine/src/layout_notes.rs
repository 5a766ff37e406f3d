//! Notes for a user whose arrays or settings may not mean what was intended.

use crate::coding::{Coding, input_kinds};
use crate::data::{Source, Target, Targets};
use crate::sequences::Reading;
use crate::settings::Scale;
use crate::{Data, Result, Settings};

/// Rows with this many times as many channels as steps probably have their axes the other way round.
const LOPSIDED: usize = 10;
/// Rows of bytes that are no wider than this are more likely channels than lines of an image.
const NARROW: usize = 8;
/// Pictures with no value above this use at most 14 of 16 bits.
const DARK: u8 = 63;

/// The settings must still have their preset, if they name one.
pub(crate) fn notes(data: &Data, settings: &Settings, coding: &Coding) -> Result<Vec<String>> {
    let mut notes = Vec::from_iter(on_axes(data, settings, coding));
    if let (Source::Images(images), Some(_)) = (&data.inputs, settings.image_size)
        && images.pixels.iter().all(|&value| value <= DARK)
        && let Some(brightest) = images.pixels.iter().max()
    {
        notes.push(format!(
            "the pictures are nearly black: their brightest value is {brightest} of 255. Of a \
             16-bit PNG only the top 8 bits are read, so multiply 12-bit values by 16 and 10-bit \
             values by 64, or give the pixels as an .npy file, which keeps every bit"
        ));
    }
    if let Source::Arrays(_) = data.inputs {
        let is_robust = settings.scale.as_deref() == Some(&Scale::Robust);
        let given = [!settings.drop.is_empty(), !input_kinds(data, settings).is_empty(), is_robust];
        let unused = ["drop", "kind", "scale=robust"].into_iter().zip(given).filter(|it| it.1);
        notes.extend(unused.map(|(name, _)| format!("{name} is for tables, so it is ignored")));
    }
    if let (Target::Labels { names, .. }, Some(labels)) = (&coding.target, &data.labels)
        && let Targets::Values(all) = coding.target.encode(labels)?
        && all.chunks_exact(names.len()).all(|row| row.iter().sum::<f64>() == 1.0)
    {
        let cause = "each row has exactly one of the labels, but they are predicted apart; to \
                     choose among classes, give one column of them";
        notes.push(cause.into());
    }
    Ok(notes)
}

fn on_axes(data: &Data, settings: &Settings, coding: &Coding) -> Option<String> {
    match (&data.inputs, &coding.encoder.shape()[..]) {
        (Source::Table(_), [inputs]) if settings.reads_sequences() => Some(format!(
            "a table's rows are not steps: each is read alone, as a sequence of its {inputs} \
             inputs; to forecast, give windows of the series as an array of (rows, steps, channels)"
        )),
        (Source::Images(_), &[steps, channels]) if channels <= NARROW && steps > 2 * channels => {
            Some(format!(
                "bytes are read as images, here of {steps} by {channels} pixels; if they are \
                 sequences, give them another type"
            ))
        }
        (Source::Arrays(arrays), &[steps, channels])
            if coding.reading != Reading::Whole
                && channels >= LOPSIDED * steps
                && !arrays.is_ragged() =>
        {
            Some(format!(
                "each row has shape ({steps}, {channels}), which is read as (steps, channels); if \
                 the channels come first, swap those axes"
            ))
        }
        _ => None,
    }
}
