use std::process::Command;

use crate::common::*;

const TRAIN: &str = "train penguins.csv --target species --model 'dense(8) relu' --epochs 10";

fn page(folder: &Folder, name: &str) -> String {
    String::from_utf8(folder.read(name)).unwrap()
}

#[test]
fn a_fix_can_be_pasted_on_to_the_command() {
    let (folder, slow) = (Folder::new(), format!("{TRAIN} --lr 1e-5"));
    let printed = folder.run(&slow);
    assert!(
        printed.contains("rate-too-low") && page(&folder, "penguins.html").contains("rate-too-low")
    );
    let fix = printed.lines().find_map(|line| line.trim().strip_prefix("Try: ")).unwrap();
    let fixed = folder.json(&format!("{slow} {fix}"));
    assert!(
        fixed["findings"] == serde_json::json!([])
            && fixed["metrics"]["valid"]["accuracy"].as_f64() > Some(0.9)
    );
    assert!(page(&folder, "penguins.1.html").contains("rate-too-low"));
    assert!(page(&folder, "penguins.html").contains("No findings"));
}

#[test]
fn a_diverged_run_fails_with_its_findings_and_its_report() {
    let folder = Folder::new();
    let wild = "train penguins.csv --target body_mass_g --model linear --optimizer sgd --lr 50";
    folder.fails(wild, 1, &["training diverged", "Try: --lr"]);
    assert!(
        page(&folder, "penguins.html").contains("diverged")
            && !folder.path("penguins.ravine").exists()
    );
    let output = folder.command(&format!("{wild} --json")).output().unwrap();
    let object: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(object["findings"][0]["id"], "diverged");
    let advice = format!("; try --lr {}", object["findings"][0]["fix"]["lr"]);
    assert!(object["error"].as_str().unwrap().ends_with(&advice), "{object}");
}

#[test]
fn the_report_beside_a_model_is_always_of_its_own_run() {
    let (folder, slow) = (Folder::new(), format!("{TRAIN} --lr 1e-5"));
    folder.run(&format!("{slow} --out m.ravine"));
    let wild = "train penguins.csv --target body_mass_g --model linear --optimizer sgd --lr 50";
    folder.fails(&format!("{wild} --out m.ravine"), 1, &["m.diverged.html"]);
    assert!(page(&folder, "m.html").contains("rate-too-low"));
    folder.run(&format!("{TRAIN} --out m.ravine --diagnose none"));
    assert!(!folder.path("m.html").exists() && page(&folder, "m.1.html").contains("rate-too-low"));

    for flags in ["--diagnose none", "", "--diagnose none"] {
        folder.run(&format!("{slow} {flags}"));
    }
    let pages = ["penguins.1.html", "penguins.2.html", "penguins.html"];
    assert_eq!(pages.map(|name| folder.path(name).exists()), [false, true, false]);
}

#[test]
fn diagnose_shows_the_runs_scores_and_says_when_the_data_is_not_its_own() {
    let folder = Folder::new();
    folder.write("other.csv", PENGUINS.replace("3750", "3751"));
    for model in ["linear", "'svm(c=1, gamma=0.1)'"] {
        let run = folder.json(&format!("train penguins.csv --target species --model {model}"));
        let own = folder.json("diagnose penguins.ravine penguins.csv");
        assert_eq!(own["metrics"]["train"], run["metrics"]["train"]);
        assert!(page(&folder, "penguins.html").contains("accuracy"));
        assert_eq!(own["unchecked"], serde_json::json!([]));
        let warning = "other.csv is not what the model was trained on";
        assert!(folder.run("diagnose penguins.ravine other.csv").contains(warning));
        assert!(page(&folder, "penguins.html").contains(warning));
    }
}

#[test]
fn a_report_that_cannot_be_written_never_costs_the_model_or_an_input() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("penguins.html")).unwrap();
    assert!(folder.json(TRAIN)["report"].is_null() && folder.path("penguins.ravine").exists());
    folder.run(&format!("{TRAIN} --out model.html"));
    folder.run("predict model.html penguins.csv");
    folder.write("table.html", PENGUINS);
    folder.run("train table.html --target species --epochs 1");
    folder.fails("diagnose table.ravine penguins.csv --out table.ravine", 2, &["is an input"]);
    assert_eq!(folder.read("table.html"), PENGUINS.as_bytes());
}

#[test]
fn diagnose_measures_the_curvature_and_leaves_the_model() {
    let folder = Folder::new();
    folder.run(&format!("{TRAIN} --lr 0.03 --diagnose none"));
    let before = folder.read("penguins.ravine");
    assert!(!folder.path("penguins.html").exists());
    let found = folder.json("diagnose penguins.ravine penguins.csv");
    assert!(found["curvature"]["hessian"]["largest"].as_f64() > Some(0.0), "{found}");
    assert!(page(&folder, "penguins.html").contains("stability limit"));
    assert!(
        folder.run("diagnose penguins.ravine penguins.csv --max-time 1e-9").contains("stopped")
    );
    assert!(before == folder.read("penguins.ravine"));
}

#[test]
fn an_svm_shows_its_certificate_margins_and_search() {
    let folder = Folder::new();
    folder.run("train penguins.csv --target species --model svm");
    let page = page(&folder, "penguins.html");
    for part in ["duality gap", "Margins", "The search", "Confusion"] {
        assert!(page.contains(part), "no {part}");
    }
}

#[test]
fn compare_races_every_combination() {
    let folder = Folder::new();
    let race = "compare penguins.csv --target species --epochs 3";
    let found =
        folder.json(&format!("{race} --optimizer sgd --optimizer adam --lr 1e-6 --lr 0.01"));
    let rates: Vec<_> =
        found["runs"].as_array().unwrap().iter().map(|it| it["settings"]["lr"].as_f64()).collect();
    assert_eq!(rates, [0.01, 0.01, 1e-6, 1e-6].map(Some));
    assert!(page(&folder, "penguins.compare.html").contains("by second"));
    folder.fails(race, 2, &["repeat a flag"]);
    folder.fails(&format!("{race} --optimizer sgd --optimizer adan"), 2, &["adam"]);
}

/// What a browser makes of a page in a frame of this width: how far it overflows, how many charts
/// and foreign elements it has, and whether its text is as given.
const MEASURE: &str = r#"<iframe src="rows.html" style="width: WIDTHpx; border: 0" onload="
  const page = this.contentDocument, root = page.documentElement, count = it => page.querySelectorAll(it).length;
  document.body.textContent = `overflow ${root.scrollWidth - root.clientWidth}, foreign ${count('script, img, b')}, `
    + `drawn ${[...page.querySelectorAll('svg')].every(it => it.getBBox().height > 50) && count('svg') > 5}, `
    + `text ${page.body.innerText.includes('<img src=x>') && page.body.innerText.includes('<b>&amp;')}`
"></iframe>"#;

#[test]
fn a_browser_fits_the_report_to_a_phone_and_shows_names_as_text() {
    let folder = Folder::new();
    let rows: String = (0..200)
        .map(|at| format!("{at},{}\n", ["<img src=x>", "</table><script>"][at / 100]))
        .collect();
    folder.write("rows.csv", format!("<b>&amp;,y\n{rows}"));
    folder.run(
        "train rows.csv --target y --model 'dense(8) relu' --lr 1e-5 --kind '<b>&amp;=number'",
    );
    let page = page(&folder, "rows.html");
    assert!(["<script", "<img", "http:", "https:", "NaN"].iter().all(|part| !page.contains(part)));

    for width in ["360", "1280"] {
        folder.write("frame.html", MEASURE.replace("WIDTH", width));
        let mut browser = Command::new("chromium");
        browser.args([
            "--headless",
            "--no-sandbox",
            "--allow-file-access-from-files",
            "--dump-dom",
        ]);
        browser.args(["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]);
        browser.arg(format!("--user-data-dir={}", folder.path("profile").display()));
        let Ok(output) = browser.arg(folder.path("frame.html")).output() else {
            return skip("chromium is not on the PATH");
        };
        let shown = String::from_utf8_lossy(&output.stdout);
        assert!(shown.contains("overflow 0, foreign 0, drawn true, text true"), "{width}: {shown}");
    }
}

#[test]
fn a_run_that_learnt_nothing_says_so_even_without_a_cause() {
    let folder = Folder::new();
    let rows: String = (0..400).map(|at| format!("{},{}\n", at / 2 % 5, at % 2)).collect();
    folder.write("coins.csv", format!("x,y\n{rows}"));
    assert!(folder.run("train coins.csv --target y --model linear").contains("signs of trouble"));
}
