use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::common::*;

const CHECKPOINT: &str = "penguins.checkpoint.ravine";
const TRAIN: &str = "train penguins.csv --target species --model 'dense(8) tanh dropout(0.1)' \
                     --patience none --epochs 150";

/// Starts a run that checkpoints at every step, and waits for its first checkpoint.
fn under_way(folder: &Folder) -> Child {
    let mut command = folder.command(&format!("{TRAIN} --checkpoint-every 0"));
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while !folder.path(CHECKPOINT).exists() {
        assert!(child.try_wait().unwrap().is_none(), "the run ended without a checkpoint");
        std::thread::sleep(Duration::from_millis(2));
    }
    child
}

fn assert_resumes_to_the_unbroken_run(folder: &Folder) {
    folder.run(&format!("train penguins.csv --resume {CHECKPOINT}"));
    folder.run(&format!("{TRAIN} --out whole.ravine"));
    assert!(folder.read("penguins.ravine") == folder.read("whole.ravine"));
}

#[test]
fn ctrl_c_saves_a_checkpoint() {
    let folder = Folder::new();
    let mut child = under_way(&folder);
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(!folder.path("penguins.ravine").exists());
    assert_resumes_to_the_unbroken_run(&folder);
}

#[test]
fn a_kill_leaves_the_last_checkpoint_whole() {
    for wait in [0, 7, 20] {
        let folder = Folder::new();
        let mut child = under_way(&folder);
        std::thread::sleep(Duration::from_millis(wait));
        child.kill().unwrap();
        child.wait().unwrap();
        assert_resumes_to_the_unbroken_run(&folder);
    }
}

#[test]
fn a_time_limit_gives_a_model_that_predicts_and_resumes() {
    let folder = Folder::new();
    assert_eq!(
        folder.json(&format!("{TRAIN} --max-time 0 --out {CHECKPOINT}"))["stop"],
        "max-time"
    );
    folder.run(&format!("predict {CHECKPOINT} penguins.csv"));
    folder.fails(&format!("train penguins.csv --resume {CHECKPOINT} --lr 1"), 1, &["lr was"]);
    assert_resumes_to_the_unbroken_run(&folder);
}
