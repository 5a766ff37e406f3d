//! Running the command in a folder of its own.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

pub const PENGUINS: &str = include_str!("../../data/penguins.csv");

/// A temporary folder that holds `penguins.csv`.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("penguins.csv", PENGUINS);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// The command, with arguments as a shell would split them.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ravine"));
        command.current_dir(self.0.path()).args(shlex::split(arguments).unwrap());
        command
    }

    /// The same, in a process that can allocate only so much memory.
    pub fn capped(&self, mib: usize, arguments: &str) -> Command {
        let script = format!("ulimit -d {}; exec \"$0\" {arguments}", mib << 10);
        let mut shell = Command::new("sh");
        shell.current_dir(self.0.path()).args(["-c", &script, env!("CARGO_BIN_EXE_ravine")]);
        shell
    }

    /// The standard output of a command that must succeed.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> String {
        let output = self.command(arguments).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{arguments} --json"))).unwrap()
    }

    /// Checks that a command fails with this status, and says all of `parts`.
    #[track_caller]
    pub fn fails(&self, arguments: &str, status: i32, parts: &[&str]) {
        let output = self.command(arguments).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "{arguments}: {message}");
        parts.iter().for_each(|part| assert!(message.contains(part), "no {part:?} in: {message}"));
    }
}

/// A data set in `../shared/data` beside the repository, if it is there.
pub fn shared(name: &str) -> Option<PathBuf> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data").join(name);
    if !path.exists() {
        skip(&format!("../shared/data/{name} is not here"));
    }
    path.exists().then_some(path)
}

/// Says why a test checks no further. The test harness hides `eprintln!`, but not the stream itself.
pub fn skip(why: &str) {
    std::io::Write::write_all(&mut std::io::stderr(), format!("skipped: {why}\n").as_bytes())
        .unwrap();
}
