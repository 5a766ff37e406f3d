//! What 59,000 unlabelled digits are worth beside 1,000 labelled ones:
//! `cargo run --release --example pretrain -- MNIST_FOLDER`

use ravine::data::{Column, Table};
use ravine::{Data, Metric, Settings, Training};

const LABELLED: usize = 1000;

fn main() -> ravine::Result<()> {
    let mut settings = Settings::default()
        .with("model", "dense(512) relu dense(256) relu dropout(0.5)")?
        .with("optimizer", "adam")?
        .with("epochs", 30)?
        .with("valid", 0)?;
    let mut data = Data::read(std::env::args().nth(1).unwrap_or("mnist".into()), &mut settings)?;

    let all = data.labels.take().expect("the folder has labels");
    let kept = (0..all.rows()).map(|row| (row < LABELLED).then(|| all.columns()[0].cell(row)));
    data.labels = Some(Table::new("the first labels", vec![Column::text("label", kept)])?);

    for init in ["he", "pretrain"] {
        let run = Training::new(&data, &settings.clone().with("init", init)?).run(&mut ())?;
        let accuracy = run.test.get(Metric::Accuracy).expect("the folder has test images");
        println!("--init {init:<8}  test accuracy {:.1}%", 100.0 * accuracy);
    }
    Ok(())
}
