//! Reads and encodes the file that it is given, for `bench/read.py` to time.

use ravine_data::{EncodeOptions, Encoder, ReadOptions, Result, Source, read};

fn main() -> Result<()> {
    for path in std::env::args().skip(1).filter(|argument| !argument.starts_with("--")) {
        let source = read(path, &ReadOptions::default())?;
        let rows: Vec<_> = (0..source.rows() as u32).collect();
        let options = EncodeOptions { robust: true, ..Default::default() };
        let (encoder, _) = Encoder::fit(&source, &rows, &options)?;
        if let Source::Table(table) = &source {
            println!("{} values", encoder.encode::<f32>(table)?.len());
        }
    }
    Ok(())
}
