//! Decoding one PNG or JPEG file. Its content decides which it is.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::guard::{Failure, without_panic};
use crate::{Error, Result};

/// The most pixels in one file.
const MAX_PIXELS: usize = 1 << 27;

/// What is known of a picture before it is decoded.
pub(super) struct Header {
    /// Its height and width as it is stored.
    pub size: [usize; 2],
    pub is_grey: bool,
    /// Exif's code for how it was turned, from 1 to 8.
    pub orientation: u32,
}

/// A picture as it is stored: grey or RGB, either of which may have alpha, in bytes.
pub(super) struct Picture {
    pub header: Header,
    pub bytes: Vec<u8>,
}

enum Decoder {
    Png(Box<png::Reader<BufReader<File>>>),
    Jpeg(Box<JpegDecoder<BufReader<File>>>),
}

impl Header {
    pub fn read(path: &Path) -> Result<Self> {
        without_panic(|| Ok(open(path)?.0)).map_err(|cause| unreadable(path, cause))
    }

    /// Its height and width as it is shown.
    pub fn upright(&self) -> [usize; 2] {
        let [height, width] = self.size;
        if self.orientation > 4 { [width, height] } else { [height, width] }
    }
}

pub(super) fn decode(path: &Path) -> Result<Picture> {
    let picture = || -> Result<Picture, Failure> {
        let (header, decoder) = open(path)?;
        let bytes = match decoder {
            Decoder::Png(mut png) => {
                let mut bytes = vec![0; png.output_buffer_size().ok_or("it is too large")?];
                png.next_frame(&mut bytes)?;
                bytes
            }
            Decoder::Jpeg(mut jpeg) => jpeg.decode()?,
        };
        Ok(Picture { header, bytes })
    };
    without_panic(picture).map_err(|cause| unreadable(path, cause))
}

fn unreadable(path: &Path, cause: Failure) -> Error {
    let cause = cause.to_string();
    Error::new(path.display(), format!("the image cannot be read: {}", cause.trim_end()))
}

fn open(path: &Path) -> Result<(Header, Decoder), Failure> {
    if !path.metadata()?.is_file() {
        return Err("it is not a plain file".into());
    }
    let mut file = BufReader::new(File::open(path)?);
    let (size, is_grey, exif, decoder) = match file.fill_buf()? {
        [0x89, b'P', b'N', b'G', ..] => {
            let mut decoder = png::Decoder::new(file);
            decoder.set_transformations(png::Transformations::normalize_to_color8());
            decoder.set_ignore_text_chunk(true);
            decoder.set_ignore_iccp_chunk(true);
            let png = decoder.read_info()?;
            let (info, is_grey) = (png.info(), png.output_color_type().0.samples() < 3);
            let size = [info.height, info.width].map(|length| length as usize);
            let exif = info.exif_metadata.as_deref().map(Vec::from);
            (size, is_grey, exif, Decoder::Png(png.into()))
        }
        [0xff, 0xd8, ..] => {
            // Viewers pass over stray bytes between the headers.
            let lenient = DecoderOptions::default().set_strict_mode(false);
            let options = lenient.set_max_width(usize::MAX).set_max_height(usize::MAX);
            let mut jpeg = JpegDecoder::new_with_options(file, options);
            jpeg.decode_headers()?;
            // Otherwise a file that is cut short would be filled up with grey.
            jpeg.set_options(jpeg.options().set_strict_mode(true));
            let (width, height) = jpeg.dimensions().ok_or("it has no size")?;
            let is_grey = jpeg.input_colorspace() == Some(ColorSpace::Luma);
            ([height, width], is_grey, jpeg.exif().cloned(), Decoder::Jpeg(jpeg.into()))
        }
        [] => return Err("the file is empty".into()),
        _ => return Err("it is neither PNG nor JPEG; save it as one of those".into()),
    };
    if !(1..=MAX_PIXELS).contains(&size[0].saturating_mul(size[1])) {
        let [height, width] = size;
        return Err(format!("it has {height} by {width} pixels, not 1 to {MAX_PIXELS}").into());
    }
    Ok((Header { size, is_grey, orientation: exif.and_then(orientation).unwrap_or(1) }, decoder))
}

fn orientation(exif: Vec<u8>) -> Option<u32> {
    let exif = exif::Reader::new().read_raw(exif).ok()?;
    let code = exif.get_field(exif::Tag::Orientation, exif::In::PRIMARY)?.value.get_uint(0)?;
    (1..=8).contains(&code).then_some(code)
}
