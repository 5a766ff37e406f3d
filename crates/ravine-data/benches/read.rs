//! Reads and encodes the file that it is given, and prints the seconds for `bench/read.py`.

use std::time::Instant;

use ravine_data::{EncodeOptions, Encoder, ReadOptions, Result, Source, read};

fn main() -> Result<()> {
    for path in std::env::args().skip(1).filter(|argument| !argument.starts_with("--")) {
        let start = Instant::now();
        let source = read(path, &ReadOptions::default())?;
        let rows: Vec<_> = (0..source.rows() as u32).collect();
        let options = EncodeOptions { robust: true, ..Default::default() };
        let (encoder, _) = Encoder::fit(&source, &rows, &options)?;
        if let Source::Table(table) = &source {
            let _inputs = std::hint::black_box(encoder.encode::<f32>(table)?);
            println!("{}", start.elapsed().as_secs_f64());
        }
    }
    Ok(())
}
