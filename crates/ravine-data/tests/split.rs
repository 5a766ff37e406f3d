//! Splits are partitions, with each kind's own promise.

use ravine_data::{Column, Split, split};

#[test]
fn every_split_is_an_ordered_partition_with_a_training_row() {
    let classes: Vec<u32> = (0..60).map(|row| row % 7).collect();
    let groups = Column::numbers("g", classes.iter().map(|&class| class.into()).collect());
    for how in [Split::Random, Split::Last, Split::Stratified(&classes), Split::Group(&groups)] {
        for (count, share) in [(1, 0.5), (2, 0.01), (20, 0.0), (20, 0.3), (20, 1.0)] {
            let rows: Vec<u32> = (0..count).map(|i| 3 * i).collect();
            let (train, valid) = split(&rows, share, how, 1);
            assert!(!train.is_empty() && train.is_sorted() && valid.is_sorted());
            assert!(share > 0.0 || valid.is_empty());
            let mut both = [train, valid].concat();
            both.sort_unstable();
            assert_eq!(both, rows);
        }
    }
}

#[test]
fn random_splits_follow_the_seed_and_favour_no_row() {
    let rows: Vec<u32> = (0..10).collect();
    let mut counts = [0; 10];
    for seed in 0..1000 {
        let (_, valid) = split(&rows, 0.3, Split::Random, seed);
        assert_eq!(valid, split(&rows, 0.3, Split::Random, seed).1);
        valid.iter().for_each(|&row| counts[row as usize] += 1);
    }
    // Each count is binomial, with mean 300 and deviation 14.5.
    assert!(counts.iter().all(|count| (240..360).contains(count)), "{counts:?}");
    assert_eq!(counts.iter().sum::<u32>(), 3000);
}

#[test]
fn stratified_splits_keep_shares_and_rare_classes() {
    let classes = [vec![0; 70], vec![1; 29], vec![2]].concat();
    let rows: Vec<u32> = (0..100).collect();
    for (share, expected) in [(0.2, [14, 6, 0]), (0.99, [69, 28, 0])] {
        let (_, valid) = split(&rows, share, Split::Stratified(&classes), 0);
        let count = |class| valid.iter().filter(|&&row| classes[row as usize] == class).count();
        assert_eq!([0, 1, 2].map(count), expected);
    }
}

#[test]
fn groups_stay_whole() {
    let groups = Column::text("g", (0..50).map(|row| Some(format!("g{}", row % 10))));
    let rows: Vec<u32> = (0..50).collect();
    for (share, expected) in [(0.2, 10), (0.01, 5)] {
        let (train, valid) = split(&rows, share, Split::Group(&groups), 3);
        assert_eq!(valid.len(), expected);
        assert!(valid.iter().all(|held| train.iter().all(|kept| kept % 10 != held % 10)));
    }
}

#[test]
fn copies_stay_together_and_every_class_keeps_a_training_row() {
    // Rows 0 to 19 are one row, and all of class 1. The others come in pairs.
    let firsts: Vec<u32> = (0..100).map(|row| if row < 20 { 0 } else { row & !1 }).collect();
    let classes: Vec<u32> = (0..100).map(|row| u32::from(row < 20)).collect();
    let rows: Vec<u32> = (0..100).collect();
    for seed in 0..30 {
        let (_, valid) = split(&rows, 0.25, Split::Distinct(&firsts, Some(&classes)), seed);
        assert!(valid.len() == 20 && valid[0] >= 20);
        assert!(valid.iter().all(|row| valid.contains(&(row ^ 1))));
    }
}
