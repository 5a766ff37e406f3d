use std::hint::black_box;
use std::sync::Barrier;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;
use std::time::Duration;

use ravine_kernels::{FlushSubnormals, Team};

#[test]
fn every_task_runs_once_and_no_seat_is_shared() {
    for seats in [1, 2, 5] {
        let mut team = Team::new(seats);
        let taken: Vec<AtomicBool> = (0..seats).map(|_| AtomicBool::new(false)).collect();
        for round in 0..3000 {
            let runs: Vec<AtomicUsize> = (0..round % 13).map(|_| AtomicUsize::new(0)).collect();
            team.run(runs.len(), &|task, seat| {
                assert!(!taken[seat].swap(true, Relaxed));
                runs[task].fetch_add(1, Relaxed);
                taken[seat].store(false, Relaxed);
            });
            assert!(runs.iter().all(|count| count.load(Relaxed) == 1));
        }
    }
}

fn flushes() -> bool {
    (black_box(f32::MIN_POSITIVE) / black_box(2.0)).to_bits() == 0
}

#[test]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn sleeping_helpers_wake_and_every_thread_flushes_subnormals() {
    let mut team = Team::new(3);
    let (everyone, flushing) = (Barrier::new(3), AtomicUsize::new(0));
    for _ in 0..2 {
        thread::sleep(Duration::from_millis(20));
        let _flush = FlushSubnormals::begin();
        team.run(3, &|_, _| {
            everyone.wait();
            flushing.fetch_add(flushes().into(), Relaxed);
        });
    }
    assert_eq!(flushing.into_inner(), 6);
    assert!(!flushes(), "the caller's mode is restored");
}

#[test]
fn a_team_has_no_more_seats_than_cores() {
    assert_eq!(Team::seats(0), 1);
    assert_eq!(Team::seats(usize::MAX), thread::available_parallelism().unwrap().get());
}
