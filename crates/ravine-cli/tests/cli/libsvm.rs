//! LIBSVM files, and libsvm's programs beside the originals where those are installed.

use std::process::Command;

use crate::common::*;

/// The penguins' measurements, with the species as the labels 3, -1 and 2.
fn folder() -> Folder {
    let (folder, mut rows, mut table) = (Folder::new(), String::new(), "y,a,b,c\n".to_owned());
    for line in PENGUINS.lines().skip(1) {
        let cells: Vec<_> = line.split(',').collect();
        let [Ok(a), Ok(b), Ok(c)] = [2, 3, 4].map(|at| cells[at].parse::<f64>()) else { continue };
        let label = match cells[0] {
            "Adelie" => 3,
            "Gentoo" => -1,
            _ => 2,
        };
        let [a, b, c] = [(a - 44.0) / 5.0, (b - 17.0) / 2.0, (c - 200.0) / 14.0];
        rows += &format!("{label} 1:{a} 2:{b} 3:{c}\n").replace(" 2:0 ", " ");
        table += &format!("{label},{a},{b},{c}\n");
    }
    folder.write("data", rows);
    folder.write("data.csv", table);
    folder
}

/// What one of libsvm's own programs prints, unless it is missing.
fn original(folder: &Folder, line: &str) -> Option<String> {
    let words: Vec<_> = line.split(' ').collect();
    let output = Command::new(words[0]).args(&words[1..]).current_dir(folder.path("")).output();
    let output = output.inspect_err(|_| println!("skipped: {} is not installed", words[0])).ok()?;
    assert!(output.status.success(), "{line}: {output:?}");
    String::from_utf8(output.stdout).ok()
}

fn numbers(text: &[u8]) -> Vec<f64> {
    let words = str::from_utf8(text).unwrap().split([' ', ',', '\n']);
    words.filter_map(|word| word.parse().ok()).collect()
}

#[track_caller]
fn assert_same_numbers(found: &[u8], expected: &[u8], tolerance: f64) {
    let (found, expected) = (numbers(found), numbers(expected));
    assert!(found.len() == expected.len() && !found.is_empty(), "{found:?} is not {expected:?}");
    for (found, expected) in found.iter().zip(expected) {
        assert!(
            (found - expected).abs() <= tolerance * expected.abs().max(1.0),
            "{found} is not {expected}"
        );
    }
}

#[test]
fn training_and_prediction_match_the_originals() {
    let folder = folder();
    let text = String::from_utf8(folder.read("data")).unwrap();
    let rows: Vec<_> = text
        .lines()
        .step_by(4)
        .map(|line| {
            (line.split(' ').next().unwrap(), numbers(line.replace(':', " ").as_bytes())[2])
        })
        .collect();
    let gram = (1..).zip(&rows).map(|(serial, (label, u))| {
        let cells =
            (1..).zip(&rows).map(|(index, (_, v))| format!(" {index}:{}", (-(u - v).abs()).exp()));
        format!("{label} 0:{serial}{}\n", cells.collect::<String>())
    });
    folder.write("gram", gram.collect::<String>());
    for (options, data, b) in [
        ("-c 4 -w-1 0.5 -w2 3 -b 1", "data", 1),
        ("-s 1 -n 0.217 -t 1 -d 2 -r 1 -h 0", "data", 0),
        ("-s 2 -n 0.217 -g 0.1 -m 0.5", "data", 0),
        ("-s 3 -p 0.2 -b 1", "data", 1),
        ("-s 4 -t 0 -n 0.317", "data", 0),
        ("-t 4", "gram", 0),
    ] {
        let ours = folder.run(&format!("svm-train {options} -e 1e-6 {data}"));
        let Some(theirs) = original(&folder, &format!("svm-train {options} -e 1e-6 {data} theirs"))
        else {
            return;
        };
        let objectives =
            |text: &str| text.lines().rfind(|line| line.starts_with("obj")).unwrap().to_owned();
        assert_same_numbers(objectives(&ours).as_bytes(), objectives(&theirs).as_bytes(), 1e-4);
        // A one-class model has its free vectors on the boundary, where rounding decides.
        for model in [format!("{data}.model"), "theirs".into()]
            .iter()
            .filter(|_| !options.starts_with("-s 2"))
        {
            let said = folder.run(&format!("svm-predict -b {b} {data} {model} ours.out"));
            assert_eq!(
                Some(said),
                original(&folder, &format!("svm-predict -b {b} {data} {model} theirs.out"))
            );
            assert_same_numbers(&folder.read("ours.out"), &folder.read("theirs.out"), 1e-6);
        }
    }
}

#[test]
fn scaling_matches_the_original_byte_for_byte() {
    let folder = folder();
    folder.write("new", "1 1:9 4:1\n2 3:-0.5\n");
    for options in ["-l 0", "-l -2 -u 5 -y 0 1"] {
        let ours = folder.run(&format!("svm-scale {options} -s ours data"));
        let Some(theirs) = original(&folder, &format!("svm-scale {options} -s theirs data")) else {
            return;
        };
        assert!(ours == theirs && folder.read("ours") == folder.read("theirs"));
        assert_eq!(
            Some(folder.run("svm-scale -r theirs new")),
            original(&folder, "svm-scale -r ours new")
        );
    }
}

#[test]
fn cross_validation_prints_the_line_that_scripts_read() {
    let folder = folder();
    let line = folder.run("svm-train -q -v 5 data");
    assert!(line.starts_with("Cross Validation Accuracy = 9") && line.ends_with("%\n"), "{line}");
    assert!(
        folder
            .run("svm-train -s 3 -v 3 data")
            .contains("\nCross Validation Squared correlation coefficient = 0.")
    );
    assert!(!folder.path("data.model").exists());
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_ravine"), folder.path("svm-train")).unwrap();
        let through_link = format!("{} -q -v 5 data", folder.path("svm-train").display());
        assert_eq!(original(&folder, &through_link), Some(line));
    }
}

#[test]
fn mistakes_exit_with_one_and_a_lone_label_only_warns() {
    let folder = folder();
    folder.write("bad", "1 1:1\n-1 2:1 1:1\n");
    folder.fails("svm-train", 1, &["Usage"]);
    folder.fails("svm-train -z 1 data", 1, &["no option -z"]);
    folder.fails("svm-train -c x data", 1, &["-c cannot be \"x\""]);
    folder.fails("svm-train -s 1 -n 0.9 data", 1, &["nu is infeasible"]);
    folder.fails("svm-train -t 4 data", 1, &["line 1", "0:serial"]);
    folder.fails("svm-train bad", 1, &["line 2", "\"1:1\""]);
    folder.fails("svm-train data data", 1, &["is an input"]);
    folder.fails("svm-predict data data out", 1, &["line 1", "svm_type"]);
    folder.fails("svm-scale -r data data", 1, &["not a file of ranges"]);
    folder.write("lone", "5 1:1\n5 2:1\n");
    folder.run("svm-train lone");
    assert_eq!(
        folder.run("svm-predict lone lone.model out"),
        "Accuracy = 100% (2/2) (classification)\n"
    );
    folder.fails("svm-predict -b 1 lone lone.model out", 1, &["probability"]);
}

#[test]
fn an_exported_model_predicts_the_same() {
    let folder = folder();
    for source in ["data", "data.csv --target y --scale none"] {
        for model in [
            "svm",
            "linear-svm(c=1)",
            "'svm(c=2, gamma=scale)' --task regress",
            "'linear-svm(c=1)' --task regress",
        ] {
            let model = if model.ends_with(')') { format!("'{model}'") } else { model.into() };
            folder.run(&format!("train {source} --model {model} --out m.ravine"));
            folder.run("export m.ravine --format libsvm --out m.model");
            let expected =
                folder.run(&format!("predict m.ravine {}", source.split(' ').next().unwrap()));
            folder.run("svm-predict data m.model out");
            assert_same_numbers(&folder.read("out"), expected.as_bytes(), 1e-9);
            if original(&folder, "svm-predict data m.model out").is_some() {
                assert_same_numbers(&folder.read("out"), expected.as_bytes(), 1e-9);
            }
        }
    }
    for (source, remedy) in [
        ("data.csv --target y --model svm", "--scale none"),
        ("penguins.csv --target species --model svm", "column \"island\""),
        ("data.csv --target y --epochs 1", "--model svm"),
    ] {
        folder.run(&format!("train {source} --out m.ravine"));
        folder.fails("export m.ravine --format libsvm", 1, &[remedy]);
    }
}

#[test]
fn sparse_files_stay_sparse_and_networks_read_them_too() {
    let folder = folder();
    let wide = String::from_utf8(folder.read("data")).unwrap().replace(" 3:", " 2000000000:");
    folder.write("wide", wide);
    folder.write("new", "1:-1 2:1 7:0.1\n");
    for arguments in
        ["wide --test wide --model svm", "data --test data --model linear-svm", "data --test data"]
    {
        let run = folder.json(&format!("train {arguments} --out m.ravine"));
        assert!(run["metrics"]["test"]["accuracy"].as_f64().unwrap() > 0.93, "{run}");
        assert_eq!(run["certificate"]["stop"] == "converged", arguments.contains("svm"));
        assert_eq!(folder.run("predict m.ravine new"), "label\n3\n");
    }
    folder.fails("predict m.ravine data.csv", 1, &["data.csv", "sparse"]);
}
