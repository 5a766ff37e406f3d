//! The same answers as libsvm's and liblinear's programs, where those are installed.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use ravine_svm::{Data, Formulation, Kernel, LinearSvm, Loss, Matrix, Model, Penalty, Svm};

use crate::common::*;
use crate::linear::objective;

/// Runs a command line in a folder, and returns what it prints, unless its program is missing.
fn run(folder: &Path, line: &str) -> Option<String> {
    let (program, arguments) = line.split_once(' ').unwrap();
    let Ok(output) = Command::new(program).args(arguments.split(' ')).current_dir(folder).output()
    else {
        println!("skipped: {program} is not installed");
        return None;
    };
    assert!(output.status.success(), "{line}: {output:?}");
    String::from_utf8(output.stdout).ok()
}

/// Column 0 gets index 1.
fn write_rows(folder: &Path, rows: &[Vec<f64>], y: &[f64]) {
    let mut text = String::new();
    for (row, label) in rows.iter().zip(y) {
        write!(text, "{label}").unwrap();
        (1..).zip(row).for_each(|(index, x)| write!(text, " {index}:{x}").unwrap());
        text.push('\n');
    }
    fs::write(folder.join("data"), text).unwrap();
}

fn numbers(text: &str) -> Vec<f64> {
    text.split_whitespace().map(|word| word.parse().unwrap()).collect()
}

#[test]
fn libsvm_finds_the_same_machines_and_each_reads_the_others() {
    let (folder, mut sample) = (tempfile::tempdir().unwrap(), Sample::new(200, 4, 1.0, 3));
    // libsvm numbers classes as they appear.
    sample.classes[..3].copy_from_slice(&[0.0, 1.0, 2.0]);
    let (folder, x) = (folder.path(), sample.dense());
    let shifted = Matrix::dense(
        sample.rows.iter().flat_map(|row| [&[0.0], &row[..]].concat()).collect::<Vec<_>>(),
        5,
    )
    .unwrap();
    let (gamma, coef0) = (0.1, 0.2);
    let kernels = [
        Kernel::Linear,
        Kernel::Polynomial { degree: 3, gamma, coef0 },
        Kernel::Rbf { gamma },
        Kernel::Sigmoid { gamma, coef0: -1.0 },
    ];
    for (s, formulation) in FORMULATIONS.into_iter().enumerate() {
        write_rows(folder, &sample.rows, sample.targets(formulation));
        for (t, kernel) in kernels.iter().enumerate() {
            // Around the origin these kernels enclose nothing.
            if formulation == Formulation::OneClass && t != 2 {
                continue;
            }
            // With a positive coef0 a sigmoid has several local optima.
            let r = if t == 3 { -1.0 } else { coef0 };
            let b = u8::from(formulation.classifies());
            let train = format!(
                "svm-train -s {s} -t {t} -g 0.1 -r {r} -c 2 -n 0.617 -e 1e-7 -b {b} data theirs"
            );
            let Some(_) = run(folder, &train) else { return };
            let svm = Svm {
                c: 2.0,
                nu: 0.617,
                tolerance: 1e-7,
                probabilities: b == 1,
                ..Svm::new(formulation, kernel.clone())
            };
            let ours = sample.fit(&svm).model;
            let (theirs, labels) =
                Model::from_libsvm(&fs::read_to_string(folder.join("theirs")).unwrap()).unwrap();
            println!("{train}");
            assert_close(&ours.decisions(&x).unwrap(), &theirs.decisions(&shifted).unwrap(), 1e-3);

            fs::write(folder.join("ours"), ours.to_libsvm(&labels, 1).unwrap()).unwrap();
            for (name, model, x) in [("ours", &ours, &x), ("theirs", &theirs, &shifted)] {
                let output = |b| {
                    run(folder, &format!("svm-predict -b {b} data {name} out")).unwrap();
                    fs::read_to_string(folder.join("out")).unwrap()
                };
                assert_close(&model.predict(x).unwrap(), &numbers(&output(0)), 1e-10);
                if b == 1 {
                    let rows = output(1)
                        .lines()
                        .skip(1)
                        .flat_map(|line| numbers(line).split_off(1))
                        .collect::<Vec<_>>();
                    assert_close(&model.probabilities(x).unwrap(), &rows, 1e-6);
                }
            }
        }
    }
}

#[test]
fn liblinear_reaches_the_same_objectives() {
    let (folder, mut sample) = (tempfile::tempdir().unwrap(), Sample::new(300, 6, 1.0, 3));
    sample.classes[..3].copy_from_slice(&[0.0, 1.0, 2.0]);
    for (solver, loss, penalty) in [
        (2, Loss::SquaredHinge, Penalty::L2),
        (3, Loss::Hinge, Penalty::L2),
        (4, Loss::CrammerSinger, Penalty::L2),
        (5, Loss::SquaredHinge, Penalty::L1),
        (11, Loss::SquaredEpsilonInsensitive, Penalty::L2),
        (13, Loss::EpsilonInsensitive, Penalty::L2),
    ] {
        let y = if loss.classifies() { &sample.classes } else { &sample.values };
        write_rows(folder.path(), &sample.rows, y);
        let Some(_) = run(
            folder.path(),
            &format!("liblinear-train -s {solver} -c 0.1 -B 1 -e 1e-6 data model"),
        ) else {
            return;
        };
        let text = fs::read_to_string(folder.path().join("model")).unwrap();
        let table = numbers(text.split_once("\nw\n").unwrap().1);
        let count = table.len() / 7;
        let theirs: Vec<_> =
            (0..count).map(|m| table.iter().copied().skip(m).step_by(count).collect()).collect();
        let svm = LinearSvm { penalty, c: 0.1, epsilon: 0.1, ..LinearSvm::new(loss) };
        let (ours, expected) =
            (svm.fit(Data::new(&sample.dense(), y)).unwrap(), objective(&svm, &sample, &theirs));
        assert_close(&[ours.certificate().primal], &[expected], 2e-4 * expected);
    }
}
