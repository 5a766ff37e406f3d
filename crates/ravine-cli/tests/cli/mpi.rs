//! `mpirun ravine train`, with Open MPI on the loopback interface.

use std::fs;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;

use ravine::Model;

use crate::common::*;

const CHECKPOINT: &str = "penguins.checkpoint.ravine";
const TRAIN: &str = "train penguins.csv --target species --patience none --dtype f64 --optimizer \
                     momentum --model 'dense(8) batchnorm tanh dropout(0.1)' --diagnose none";
const LOOPBACK: &str = "--host localhost --oversubscribe --mca pml ob1 --mca btl self,vader \
                        --mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1";
const NOBODY: u32 = 65534;

/// A folder with its own copy of the command.
struct Cluster(Folder);

impl Cluster {
    fn new() -> Option<Self> {
        if cfg!(not(feature = "mpi")) {
            skip("this build has no MPI");
            return None;
        }
        let folder = Folder::new();
        fs::copy(env!("CARGO_BIN_EXE_ravine"), folder.path("ravine")).unwrap();
        Some(Self(folder))
    }

    fn start(&self, arguments: &str) -> Child {
        let (mut command, home) = (Command::new("mpirun"), self.0.path(""));
        // Open MPI will not run as root.
        if self.0.path("ravine").metadata().unwrap().uid() == 0 {
            chown(&home, Some(NOBODY), None).unwrap();
            command.uid(NOBODY).gid(NOBODY);
        }
        command.args(shlex::split(&format!("{LOOPBACK} {arguments}")).unwrap());
        command.current_dir(&home).env("HOME", &home).env("TMPDIR", &home);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// The standard output and error of a job that ends with this status.
    #[track_caller]
    fn run(&self, arguments: &str, expected: i32) -> [String; 2] {
        let Output { status, stdout, stderr } = self.start(arguments).wait_with_output().unwrap();
        let texts = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(status.code(), Some(expected), "{texts:?}");
        texts
    }

    /// Starts two ranks on a long run, and waits for a checkpoint. The second notes its process.
    fn under_way(&self, every: f64) -> Child {
        let train = format!(
            "./ravine {TRAIN} --epochs 1000000 --schedule constant --checkpoint-every {every}"
        );
        self.0.write("second", format!("echo $$ > pid; exec {train}"));
        let mut job = self.start(&format!("-n 1 {train} : -n 1 sh second"));
        while !Model::load(self.0.path(CHECKPOINT)).is_ok_and(|it| it.history().steps > 0) {
            assert!(job.try_wait().unwrap().is_none(), "{:?}", job.wait_with_output());
            std::thread::sleep(Duration::from_millis(5));
        }
        job
    }

    fn signal_second(&self, signal: &str) {
        let mut kill = Command::new("sh");
        kill.args(["-c", &format!("kill -{signal} $(cat pid)")]).current_dir(self.0.path(""));
        assert!(kill.status().unwrap().success());
    }

    fn model(&self, name: &str) -> Model {
        Model::load(self.0.path(name)).unwrap()
    }

    #[track_caller]
    fn assert_alike(&self, names: [&str; 2]) {
        let [a, b] = names.map(|name| {
            let weights = self.model(name).weights().clone();
            weights.iter().flat_map(|param| weights[param].iter()).collect::<Vec<_>>()
        });
        assert!(a.len() == b.len() && a.iter().zip(b).all(|(a, b)| (a - b).abs() < 1e-9));
    }
}

#[test]
fn four_ranks_train_the_model_of_one_process_and_resume_it() {
    let Some(cluster) = Cluster::new() else { return };
    let train = format!("{TRAIN} --schedule constant");
    cluster.0.run(&format!("{train} --epochs 6 --out alone.ravine"));
    let [results, notes] = cluster.run(&format!("-n 4 ./ravine {train} --epochs 3 --json"), 0);
    assert_eq!(serde_json::from_str::<serde_json::Value>(&results).unwrap()["epochs"], 3);
    assert_eq!(notes.matches("each of 4 ranks takes 8 of a batch's 32 rows").count(), 1, "{notes}");
    let resume = "train penguins.csv --resume penguins.ravine --epochs 6 --out more.ravine";
    cluster.run(&format!("-n 3 ./ravine {resume}"), 0);
    cluster.assert_alike(["more.ravine", "alone.ravine"]);
}

#[test]
fn a_rank_that_dies_fails_the_job_and_leaves_its_checkpoint() {
    let Some(cluster) = Cluster::new() else { return };
    let job = cluster.under_way(0.01);
    cluster.signal_second("KILL");
    let Output { status, stderr, .. } = job.wait_with_output().unwrap();
    assert!(!status.success() && String::from_utf8_lossy(&stderr).contains("rank 1"));
    assert!(!cluster.0.path("penguins.ravine").exists());
    cluster.0.run(&format!("train penguins.csv --resume {CHECKPOINT} --max-time 0.01"));
}

#[test]
fn a_request_to_end_any_rank_saves_a_checkpoint() {
    let Some(cluster) = Cluster::new() else { return };
    let job = cluster.under_way(0.2);
    cluster.signal_second("TERM");
    let Output { status, stdout, .. } = job.wait_with_output().unwrap();
    assert_eq!(status.code(), Some(130));
    let steps = cluster.model(CHECKPOINT).history().steps;
    assert!(String::from_utf8_lossy(&stdout).contains(&format!("({steps} steps)")));
}

#[test]
fn a_mistake_is_told_once_whichever_ranks_meet_it() {
    let Some(cluster) = Cluster::new() else { return };
    let lost = TRAIN.replace("penguins.csv", "lost.csv");
    for (arguments, status, message) in [
        (format!("-n 1 ./ravine {TRAIN} : -n 2 ./ravine {lost}"), 1, "error: rank 1: lost.csv"),
        (format!("-n 3 ./ravine {TRAIN} --folds 3"), 2, "error: --folds"),
    ] {
        let [_, notes] = cluster.run(&arguments, status);
        assert!(notes.matches("error: ").count() == 1 && notes.contains(message), "{notes}");
    }
}
