//! Ctrl-C, and the request to end that a scheduler sends.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

/// Ends the process at once, unless there is work to save first.
pub struct Interrupt {
    is_fatal: Arc<AtomicBool>,
    has_come: Arc<AtomicBool>,
}

impl Interrupt {
    pub fn install() -> io::Result<Self> {
        let (is_fatal, has_come) = (Arc::new(AtomicBool::new(true)), Arc::default());
        for signal in [SIGINT, SIGTERM] {
            flag::register_conditional_shutdown(signal, 130, Arc::clone(&is_fatal))?;
            flag::register(signal, Arc::clone(&has_come))?;
        }
        Ok(Self { is_fatal, has_come })
    }

    /// From now on a signal is only noted, and the caller must poll [`has_come`](Self::has_come).
    pub fn defer(&self) {
        self.is_fatal.store(false, Relaxed);
    }

    pub fn has_come(&self) -> bool {
        self.has_come.load(Relaxed)
    }
}
