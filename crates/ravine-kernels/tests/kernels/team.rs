use std::hint::black_box;
use std::process::Command;
use std::sync::Barrier;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;
use std::{env, thread};

use ravine_kernels::{FlushSubnormals, Team, default_threads};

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

/// Runs a round that ends only if every seat of this thread's team has a live thread.
#[cfg(unix)]
fn meet() {
    let everyone = Barrier::new(Team::seats(2));
    Team::with(2, |team| team.run(Team::seats(2), &|_, _| _ = everyone.wait()));
}

#[test]
#[cfg(unix)]
fn a_forked_child_gets_a_team_of_its_own() {
    if !is_alone("team::a_forked_child_gets_a_team_of_its_own", &[]) {
        return;
    }
    meet();
    let mut status = -1;
    // SAFETY: no other test runs in this process, so no lock is held. The child never returns.
    unsafe {
        let child = libc::fork();
        assert!(child >= 0);
        if child == 0 {
            libc::alarm(60);
            meet();
            libc::_exit(0);
        }
        libc::waitpid(child, &raw mut status, 0);
    }
    assert_eq!(status, 0);
    meet();
}

#[test]
fn the_default_follows_omp_num_threads() {
    let cores = thread::available_parallelism().unwrap().to_string();
    for (asked, threads) in [("1", "1"), (" 7 ,2", "7"), ("0", &cores), ("many", &cores)] {
        let settings = [("OMP_NUM_THREADS", asked), ("EXPECTED", threads)];
        if is_alone("team::the_default_follows_omp_num_threads", &settings) {
            return assert_eq!(default_threads().to_string(), env::var("EXPECTED").unwrap());
        }
    }
}

/// Whether this process was started for one test. If not, starts one and checks that it passes.
fn is_alone(test: &str, settings: &[(&str, &str)]) -> bool {
    if env::var_os("ALONE").is_some() {
        return true;
    }
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", test]).env("ALONE", "1").envs(settings.iter().copied());
    let report = String::from_utf8(command.output().unwrap().stdout).unwrap();
    assert!(report.contains("ok. 1 passed"), "{report}");
    false
}
