//! Trying variants of some seeds, and keeping those that end in a new way.
//!
//! It needs no instrumented build. In place of coverage it goes by a case's outcome, with the user's
//! own text and numbers taken out, and by roughly how many allocations it took to get there.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use crate::mutate::Mutator;

/// No case is larger, so none has a reason to take much time or memory.
const MOST_BYTES: usize = 1 << 16;
const MOST_MEMORY: u64 = 256 << 20;
const MOST_SECONDS: f64 = 5.0;
const MOST_KEPT: usize = 5000;

/// What became of a case: a few words on what was read, or the message that refused it.
pub type Outcome = Result<String, Box<dyn std::error::Error>>;

pub struct Target {
    name: &'static str,
    seeds: Vec<Vec<u8>>,
    mutator: Mutator,
    /// Changes a case. Formats with checksums bring their own, which gets past those.
    pub vary: fn(&mut Mutator, &[u8]) -> Vec<u8>,
    /// How many cases a test tries.
    pub cases: usize,
}

impl Target {
    /// `words` are spliced into cases, beside pieces of the seeds. Spaces separate them.
    pub fn new<S: AsRef<[u8]>>(name: &'static str, seeds: &[S], words: &str) -> Self {
        let seeds: Vec<_> = seeds.iter().map(|seed| seed.as_ref().to_vec()).collect();
        let mutator = Mutator::new(variable("RAVINE_FUZZ_SEED").unwrap_or(0), &seeds, words);
        Self { name, seeds, mutator, vary: Mutator::bytes, cases: 600 }
    }

    /// Has `read` try each case, which is in a file and in memory. A fault is a panic, too much
    /// memory or time, or a message that is not fit for a user. Each kind's first case is kept as a
    /// file, and one that kills the process stays behind as `case`.
    pub fn run(mut self, read: impl Fn(&Path, &[u8]) -> Outcome) {
        let (folder, minutes) = (folder(self.name), variable::<f64>("RAVINE_FUZZ_MINUTES"));
        let clock = || minutes.map_or(0.0, |_| processor_seconds());
        let (mut seen, mut faults) = (HashSet::new(), BTreeMap::new());
        let (mut kept, path) = (self.seeds.clone(), folder.join("case"));
        let mut tried = 0;
        while minutes.map_or(tried < self.cases, |minutes| clock() < 60.0 * minutes) {
            let mut case = self.seeds.get(tried).cloned().unwrap_or_else(|| {
                let parents = if self.mutator.one_in(2) { &self.seeds } else { &kept };
                let parent = self.mutator.pick(parents);
                (self.vary)(&mut self.mutator, parent)
            });
            case.truncate(MOST_BYTES);
            write(&path, &case);

            let (start, mut outcome) = (clock(), None);
            let memory = allocation_counter::measure(|| {
                outcome = Some(catch_unwind(AssertUnwindSafe(|| read(&path, &case))));
            });
            let ending = match outcome.unwrap() {
                _ if memory.bytes_max > MOST_MEMORY => Err(format!("{} bytes", memory.bytes_max)),
                _ if clock() - start > MOST_SECONDS => Err(format!("{} s", clock() - start)),
                Ok(Ok(found)) => Ok(found),
                Ok(Err(error)) if tried < self.seeds.len() => Err(format!("a seed: {error}")),
                Ok(Err(error)) => checked(error.to_string()),
                Err(panic) => Err(match panic.downcast::<String>() {
                    Ok(text) => *text,
                    Err(panic) => format!("{:?}", panic.downcast_ref::<&str>()),
                }),
            };
            match ending {
                Ok(ending) => {
                    let path = (gist(&ending), memory.count_total.pow(2).checked_ilog2());
                    if kept.len() < MOST_KEPT && seen.insert(path) {
                        kept.push(case);
                    }
                }
                Err(fault) => {
                    let copy = folder.join(format!("fault-{tried}"));
                    faults.entry(gist(&fault)).or_insert_with(|| {
                        fs::write(&copy, &case).unwrap();
                        println!("{}: {fault}", copy.display());
                    });
                }
            }
            tried += 1;
        }
        println!("{}: {tried} cases, {} kinds of ending, {} s", self.name, seen.len(), clock());
        assert!(faults.is_empty(), "{} kinds of fault", faults.len());
    }
}

/// Where a target keeps its files.
pub fn folder(name: &str) -> PathBuf {
    let kind = if variable::<f64>("RAVINE_FUZZ_MINUTES").is_some() { "long" } else { "short" };
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("fuzz").join(kind).join(name);
    fs::create_dir_all(&folder).unwrap();
    folder
}

/// Replaces a file. Some file systems wait for the disk when one is written over.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) {
    fs::remove_file(path).ok();
    fs::write(path, contents).unwrap();
}

/// Whether a case is among the one in `count` that get a closer look.
pub fn is_drawn(case: &[u8], count: u64) -> bool {
    xxhash_rust::xxh3::xxh3_64(case).is_multiple_of(count)
}

fn variable<T: std::str::FromStr>(name: &str) -> Option<T> {
    std::env::var(name).ok()?.parse().ok()
}

/// The message, as a fault if it points into our source.
fn checked(message: String) -> Result<String, String> {
    if message.is_empty() || message.contains(".rs:") { Err(message) } else { Ok(message) }
}

/// A message without its numbers and quotations.
fn gist(message: &str) -> String {
    let own = message.split(['"', '`']).step_by(2).flat_map(str::chars);
    own.filter(char::is_ascii_alphabetic).take(150).collect()
}

/// The time that this process and its children have had, on Linux.
fn processor_seconds() -> f64 {
    let stat = fs::read_to_string("/proc/self/stat").unwrap();
    let fields = stat.rsplit_once(')').unwrap().1.split_whitespace();
    fields.skip(11).take(4).map(|ticks| ticks.parse::<f64>().unwrap() / 100.0).sum()
}
