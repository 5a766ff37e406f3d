//! `ravine train`

use std::path::{Path, PathBuf};
use std::time::Duration;

use ravine::ranks::{Ranks, together};
use ravine::settings::seconds;
use ravine::{Data, Error, Folds, LargeData, Model, Run, Settings, Stop};
use serde_json::json;

use crate::failure::{Failure, Outcome};
use crate::flags::SettingFlags;
use crate::interrupt::Interrupt;
use crate::memory::Rows;
use crate::progress::{Checkpoints, Progress};
use crate::ranks::Follower;
use crate::report::{self, Account};
use crate::{columns, folds, memory, outputs, show};

/// Train a model and save it
///
/// Every setting has a default that is chosen from the data, and `none` switches a part off.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ravine train penguins.csv --target species
  ravine train mnist/ --model 'dense(256) relu dense(128) relu' --epochs 8
  ravine train data.csv --resume data.checkpoint.ravine")]
pub struct Train {
    /// A data file, gzipped or not, - for standard input, or a folder of images
    data: PathBuf,
    /// The model's file. By default it is named after the data, and an older one gets a number
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Go on with the run that wrote this model or checkpoint. --epochs may be raised
    #[arg(long, value_name = "FILE")]
    resume: Option<PathBuf>,
    /// How often to write NAME.checkpoint.ravine. By default every 10s, or less often if it is large
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    checkpoint_every: Option<f64>,
    /// First cross-validate in this many folds, and then train on all the data
    #[arg(long, value_name = "COUNT", conflicts_with = "resume")]
    folds: Option<usize>,
    /// Read the data in shuffled blocks, to keep within about this much memory, such as 4GB. By
    /// default only a file of over 2 GiB is read so, in 1GB
    #[arg(long, value_name = "SIZE", value_parser = memory::bytes, conflicts_with = "folds")]
    memory: Option<usize>,
    /// Print one JSON object instead of text
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: SettingFlags,
}

/// What a run needs from the disk.
struct Loaded {
    settings: Settings,
    resumed: Option<Model>,
    data: Rows,
}

impl Train {
    /// Where the model goes.
    fn path(&self) -> PathBuf {
        let default_path = || format!("{}.ravine", outputs::stem_of(&self.data)).into();
        self.out.clone().unwrap_or_else(default_path)
    }

    fn load(&self, ranks: &dyn Ranks) -> Outcome<Loaded> {
        if self.folds.is_some() && ranks.count() > 1 {
            return Err(Failure::Usage(
                "--folds: ranks share one run; start it without mpirun".into(),
            ));
        }
        let mut settings = self.flags.settings()?;
        let resumed = self.resume.as_ref().map(Model::load).transpose()?;
        if let Some(model) = &resumed {
            let mut saved = model.settings().clone();
            if ravine::data::MnistFolder::find(&self.data).is_ok() {
                // A folder brings its own files, wherever the first run found them.
                let folder = saved.labels.take().and_then(|it| it.parent().map(Path::to_owned));
                if folder.is_some()
                    && saved.test.as_deref().and_then(Path::parent) == folder.as_deref()
                {
                    (saved.test, saved.test_labels) = (None, None);
                }
            }
            settings = saved.overridden_by(&settings)?;
        }
        let mut inputs = vec![self.data.as_path()];
        if self.out.is_some() {
            inputs.extend(self.flags.files(&settings).into_iter().chain(self.resume.as_deref()));
        }
        if ranks.rank() == 0 {
            outputs::check(&self.path(), &inputs)?;
        }
        let inherited = resumed.as_ref().and_then(Model::memory);
        let needed = || {
            let memory = memory::needed_by(&self.data).filter(|_| self.folds.is_none())?;
            if ranks.rank() == 0 {
                let limit = "the limit of 2 GiB for a file that is read whole";
                show::note(format!(
                    "note: {} is over {limit}, so it is read in blocks",
                    self.data.display()
                ));
            }
            Some(memory)
        };
        let data = match self.memory.or(inherited).or_else(needed) {
            Some(memory) => Rows::InBlocks(LargeData::open(&self.data, &mut settings, memory)?),
            None => Rows::Whole(Data::read(&self.data, &mut settings)?),
        };
        Ok(Loaded { settings, resumed, data })
    }

    pub fn run(self, ranks: &dyn Ranks, interrupt: &Interrupt) -> Outcome {
        let Loaded { settings, resumed, data } = together(ranks, self.load(ranks))?;
        let path = self.path();
        let training = data.training(&settings);
        let (data, rows) = match &data {
            Rows::Whole(data) => (data, data.inputs.rows()),
            Rows::InBlocks(data) => (data.sample(), data.rows()),
        };
        let folds = self.folds.map(|count| folds::run(data, &settings, count, interrupt));
        let folds = folds.transpose()?;
        let training = resumed.as_ref().map_or(training, |model| training.resume(model));
        if ranks.rank() > 0 {
            return Ok(training.run_among(ranks, &mut Follower(interrupt)).map(drop)?);
        }
        let every = self.checkpoint_every.map(|it| Duration::from_secs_f64(it.min(1e9)));
        let mut checkpoints = Checkpoints::new(&path, self.resume.as_deref(), every);
        let run =
            training.run_among(ranks, &mut Progress::new(interrupt, &mut checkpoints, !self.json));
        let inputs = [vec![self.data.as_path()], self.flags.files(&settings)].concat();
        let run = run.inspect_err(|error| self.report_failure(error, &settings, &path, &inputs))?;

        if run.stop == Stop::Interrupted {
            checkpoints.write(&run.model)?;
            self.report(&run, &checkpoints.path, None, rows, folds.as_ref()).ok();
            return Err(Failure::Interrupted);
        }
        let kept_at = match self.out {
            Some(_) => run.model.save(&path).map(|()| None)?,
            None => outputs::write_keeping_older(&path, |path| run.model.save(path))?,
        };
        report::retire(&path, kept_at.as_deref(), &inputs);
        checkpoints.clear();
        let page = self.write_page(&run, &settings, &path, &inputs);
        self.report(&run, &path, page.as_deref(), rows, folds.as_ref())?;
        // The signal came during the probes, when the model was already whole.
        if interrupt.has_come() { Err(Failure::Interrupted) } else { Ok(()) }
    }

    /// Shows the findings of a run that diverged, and writes its report.
    fn report_failure(&self, error: &Error, settings: &Settings, path: &Path, inputs: &[&Path]) {
        let Error::Diverged { step, diagnosis, .. } = error else { return };
        let (findings, summary) = (&diagnosis.findings, format!("It diverged at step {step}."));
        let account =
            Account { data: &self.data, settings, summary: &summary, scores: &[], to_probe: None };
        // An earlier model stays, and so must its report.
        let path = if path.exists() { &outputs::beside(path, "diverged.ravine") } else { path };
        let page = account.write_beside(path, inputs, diagnosis);
        if self.json {
            let error = error.to_string();
            let object = json!({
                "stop": "diverged", "steps": step, "error": error, "findings": findings,
                "report": page.as_deref().map(Path::to_string_lossy),
            });
            show::result(object).ok();
        } else {
            findings.iter().for_each(|finding| show::note(show::finding(finding) + "\n"));
            page.inspect(|page| show::note(format!("Wrote {}.", page.display())));
        }
    }

    /// Writes the report on a run whose model is saved at `path`.
    fn write_page(
        &self,
        run: &Run,
        asked: &Settings,
        path: &Path,
        inputs: &[&Path],
    ) -> Option<PathBuf> {
        let mut settings = run.model.settings().clone();
        settings.diagnose.clone_from(&asked.diagnose);
        let is_probed = run.diagnosis.curvature.is_some() || run.model.certificate().is_some();
        let account = Account {
            data: &self.data,
            settings: &settings,
            summary: &ending(run),
            scores: &[("train", &run.train), ("valid", &run.valid), ("test", &run.test)],
            to_probe: (!is_probed).then_some(path),
        };
        account.write_beside(path, inputs, &run.diagnosis)
    }

    fn report(
        &self,
        run: &Run,
        path: &Path,
        page: Option<&Path>,
        rows: usize,
        folds: Option<&Folds>,
    ) -> Outcome {
        let history = run.model.history();
        if history.skipped_steps > 0 {
            let count = history.skipped_steps;
            show::note(format!("note: steps skipped for a gradient that was not finite: {count}"));
        }
        if !self.json {
            return show::result(self.summary(run, path, page, folds));
        }
        show::result(json!({
            "model": path.to_string_lossy(),
            "rows": rows,
            "epochs": history.epochs.len(),
            "steps": history.steps,
            "train_seconds": run.seconds,
            "sum_seconds": run.sum_seconds,
            "stop": run.stop,
            "metrics": {"train": run.train, "valid": run.valid, "test": run.test},
            "findings": run.findings,
            "alarms": run.diagnosis.alarms,
            "report": page.map(Path::to_string_lossy),
            "cross_validation": folds.map(folds::json),
            "columns": run.model.encoder().decisions(),
            "best_epoch": history.best_epoch,
            "skipped_steps": history.skipped_steps,
            "settings": run.model.settings(),
            "certificate": run.model.certificate(),
            "history": history.epochs,
        }))
    }

    fn summary(
        &self,
        run: &Run,
        path: &Path,
        page: Option<&Path>,
        folds: Option<&Folds>,
    ) -> String {
        let (model, data) = (show::typed(path), show::typed(&self.data));
        let mut text = ending(run);
        if let Some(certificate) = run.model.certificate() {
            text += &format!("\n\n{}", show::certificate(&certificate));
        }
        if run.stop != Stop::Interrupted {
            text.extend(columns::of_arrays(&run.model).map(|line| format!("\n\n{line}")));
            let sets = [("train", &run.train), ("valid", &run.valid), ("test", &run.test)];
            text += &format!("\n\n{}", show::scores(&sets));
        }
        let findings =
            run.findings.iter().map(show::finding).chain(show::unexplained(&run.diagnosis));
        for part in folds.map(folds::table).into_iter().chain(findings) {
            text += &format!("\n\n{part}");
        }
        let page = page.map(|page| format!(" and its report, {}", page.display()));
        text += &format!("\n\nSaved {}{}.", path.display(), page.unwrap_or_default());
        if matches!(run.stop, Stop::MaxTime | Stop::Interrupted) {
            let out = self.out.as_deref().filter(|&out| out != path).map(show::typed);
            let out = out.map(|out| format!(" --out {out}")).unwrap_or_default();
            text += &format!(" To go on:\n  ravine train {data} --resume {model}{out}");
            text += "\nTo predict:";
        } else {
            text += " To predict:";
        }
        text + &format!("\n  ravine predict {model} {data}")
    }
}

/// How a run ended, in a sentence or two.
fn ending(run: &Run) -> String {
    let history = run.model.history();
    let ending = match run.stop {
        Stop::EarlyStopping => "Stopped early",
        Stop::Converged => "Converged",
        Stop::Stalled => "Found no lower loss",
        Stop::MaxTime => "Out of time",
        Stop::Interrupted => "Interrupted",
        _ => "Done",
    };
    let (epochs, steps, seconds) = (history.epochs.len(), history.steps, run.seconds);
    let unit = if epochs == 1 { "epoch" } else { "epochs" };
    let mut text = format!("{ending} after {epochs} {unit} ({steps} steps) in {seconds:.2} s.");
    if run.model.certificate().is_some() {
        text = format!("{ending} after {steps} steps in {seconds:.2} s.");
    }
    if let Some(sums) = run.sum_seconds {
        text += &format!(" Sums over the ranks took {sums:.2} s of that.");
    }
    if let Some(best) = history.best_epoch {
        text += &format!(" The weights are those of epoch {best}, the best.");
    }
    text
}
