//! What only the command parses: libsvm's flags, `svm-scale`'s ranges and files of settings.

use std::process::{Command, Stdio};

use crate::data::{SPARSE, TABLE};
use crate::engine::{Target, folder, write};
use crate::models::LIBSVM;

/// Each is a command line, and then the contents of `file`.
const SEEDS: [&str; 7] = [
    "svm-train -s 0 -t 1 -d 2 -g 0.5 -r 1 -c 2 -m 1 -e 0.01 -h 0 -b 1 -w-1 2 sparse out\n",
    "svm-train -s 4 -n 0.5 -p 0.1 -v 2 -q sparse\n",
    "svm-train -t 4 file out\n1 0:1 1:2 2:0.5\n-1 0:2 1:0.5 2:3\n",
    "svm-predict -b 1 -q file model out\n1 1:1 3:2\n2 7:1\n",
    "svm-scale -l 0 -u 1 -y -1 1 -s out sparse\n",
    "svm-scale -r file sparse\ny\n-1 1\n0 2\nx\n-1 1\n1 0 0.5\n7 0.25 1e3\n",
    "train table --config file --epochs 1 --max-time 1 --diagnose none -o out\ntarget = \"y\"\n\
     drop = [\"note\"]\nlr = 0.5\nmodel = 'dense(2) relu'\n[class_weight]\n1 = 2\n",
];

#[test]
fn commands() {
    let folder = folder("commands");
    let mut target =
        Target::new("commands", &SEEDS, "-s -t -v -w1 -b -y [ ] { } true 1979-05-27 [[kind]]");
    target.cases = 150;
    target.run(|_, case| {
        // No case may name a file outside its folder.
        let text = String::from_utf8_lossy(case).replace(['/', '\0', '\\'], "");
        let (line, file) = text.split_once('\n').unwrap_or((&text, ""));
        for (name, contents) in
            [("file", file), ("sparse", SPARSE), ("table", TABLE), ("model", LIBSVM[0])]
        {
            write(&folder.join(name), contents);
        }
        let mut command = Command::new(env!("CARGO_BIN_EXE_ravine"));
        command.args(line.split(' ').filter(|word| *word != "..")).current_dir(&folder);
        let output = command.env("OMP_NUM_THREADS", "1").stdin(Stdio::null()).output()?;
        let notes = String::from_utf8_lossy(&output.stderr);
        match output.status.code() {
            Some(0) => Ok(line.chars().take(12).collect()),
            Some(1 | 2) => Err(notes.into()),
            _ => panic!("{notes}"),
        }
    });
}
