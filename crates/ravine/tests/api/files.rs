use ravine::Model;
use safetensors::SafeTensors;

use crate::common::*;

#[test]
fn every_kind_of_model_reloads_to_the_same_outputs() {
    let data = chequer(0, 60);
    for text in [
        "",
        "model mlp",
        "model linear; dtype f64",
        "loss hinge",
        "loss poisson",
        "loss quantile(0.9)",
    ] {
        let run = train(&data, &format!("{text}; epochs 2"));
        let (full, slim) =
            (run.model.to_bytes(), run.model.clone().without_training_state().to_bytes());
        for bytes in [full, slim] {
            let loaded = Model::from_bytes(&bytes).unwrap();
            assert_eq!(loaded.predict(&data.inputs).unwrap().into_scores(), outputs(&run, &data));
            assert!(loaded.to_bytes() == bytes, "{text}");
        }
    }
}

#[test]
fn any_safetensors_reader_finds_plain_weights() {
    let data = table([("a", vec![1.0, 0.0]), ("b", vec![0.0, 1.0]), ("y", vec![2.5, 7.0])]);
    let run = train(&data, "model dense(3); scale none; epochs 1");
    let bytes = run.model.to_bytes();
    let file = SafeTensors::deserialize(&bytes).unwrap();
    let array = |name| -> Vec<f64> {
        let numbers = file.tensor(name).unwrap().data().as_chunks().0.iter();
        numbers.map(|&bytes| f32::from_le_bytes(bytes).into()).collect()
    };
    let [w, b, v, c] = ["dense1.weight", "dense1.bias", "output.weight", "output.bias"].map(array);
    let by_hand = |row: usize| c[0] + (0..3).map(|j| (w[3 * row + j] + b[j]) * v[j]).sum::<f64>();
    assert_close(&outputs(&run, &data), &[by_hand(0), by_hand(1)], 1e-5);
}

#[test]
fn a_cut_or_changed_file_is_an_error() {
    let data = chequer(0, 20);
    let run = train(&data, "model dense(2); epochs 1");
    let bytes = run.model.to_bytes();
    for at in 0..bytes.len() {
        assert!(Model::from_bytes(&bytes[..at]).is_err());
        let mut changed = bytes.clone();
        changed[at] ^= 1 << (at % 8);
        // The last digit of a number in the record can change without changing the number.
        if let Ok(model) = Model::from_bytes(&changed) {
            assert_eq!(model.predict(&data.inputs).unwrap().into_scores(), outputs(&run, &data));
        }
    }
}

#[test]
fn a_later_format_says_so() {
    let mut bytes = train(&chequer(0, 20), "epochs 1").model.to_bytes();
    let key = br#"format\":1"#;
    let at = bytes.windows(key.len()).position(|window| window == key).unwrap();
    bytes[at + key.len() - 1] = b'9';
    assert_says(&Model::from_bytes(&bytes).unwrap_err().to_string(), &["later Ravine"]);
}

#[test]
fn a_write_that_fails_leaves_the_old_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.ravine");
    std::fs::write(&path, "old").unwrap();
    let fill_the_disk = |file: &mut dyn std::io::Write| {
        file.write_all(b"half of the new")?;
        Err(std::io::ErrorKind::StorageFull.into())
    };
    let error = ravine::write_atomically(&path, fill_the_disk).unwrap_err();
    assert_says(&error.to_string(), &["model.ravine"]);
    assert_eq!(std::fs::read(&path).unwrap(), b"old");
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}
