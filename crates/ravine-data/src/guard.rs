//! Libraries check some of a file's claims only by assertions. Here those become errors.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

pub(crate) type Failure = Box<dyn std::error::Error>;

thread_local!(static IS_GUARDED: Cell<bool> = const { Cell::new(false) });

/// Does some `work` on a file, in which a panic prints nothing. All others print as they did.
pub(crate) fn without_panic<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    static QUIET: Once = Once::new();
    QUIET.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_GUARDED.get() {
                usual(panic);
            }
        }));
    });
    let outer = IS_GUARDED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    IS_GUARDED.set(outer);
    outcome.unwrap_or_else(|_| Err("it is damaged".into()))
}
