//! Ravine's side of `bench/sweep.py` in Rust: `sweep DATA QUERIES ONE_ROW MODEL SETTINGS_AS_JSON`.

use std::time::Instant;

use ravine::diagnose::report::Report;
use ravine::{Data, Model, Result, Settings, Training};
use serde_json::{Map, Value};

/// Each job's name and seconds.
#[derive(Default)]
struct Times(Map<String, Value>);

impl Times {
    /// Keeps the least time of as many calls as fit in a tenth of a second.
    fn of<T>(&mut self, job: &str, mut work: impl FnMut() -> Result<T>) -> Result<T> {
        let (start, mut least) = (Instant::now(), f64::INFINITY);
        loop {
            let (call, result) = (Instant::now(), work()?);
            least = least.min(call.elapsed().as_secs_f64());
            if start.elapsed().as_millis() > 100 {
                self.0.insert(job.into(), least.into());
                return Ok(result);
            }
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|it| it != "--bench").collect();
    // `cargo test --all-targets` runs this too, with no arguments.
    let [path, queries, one_row, saved, given] = &arguments[..] else { return Ok(()) };
    let mut settings = Settings::default();
    for (name, value) in serde_json::from_str::<Map<_, _>>(given)? {
        settings.set(&name, value)?;
    }

    let mut times = Times::default();
    let data = times.of("read", || Data::read(path, &mut settings))?;
    let run = times.of("train", || Training::new(&data, &settings).run(&mut ()))?;
    let (model, row) = (&run.model, run.model.read(one_row, None)?);
    let queries = model.read(queries, None)?;
    times.of("predict", || model.predict(&queries.inputs))?;
    times.of("one row", || model.predict(&row.inputs))?;
    times.of("save", || model.save(saved))?;
    times.of("load", || Model::load(saved))?;
    let report = Report {
        title: "sweep",
        summary: "",
        diagnosis: &run.diagnosis,
        scores: &[],
        command: "",
        probe_command: None,
        spell: &|fix| format!("{fix:?}"),
    };
    times.of("report", || Ok(report.html()))?;
    println!("{}", Value::from(times.0));
    Ok(())
}
