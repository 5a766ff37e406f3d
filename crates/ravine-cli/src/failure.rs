//! How a command ends badly, and with which exit status.

use std::{fmt, io};

use crate::show;

pub type Outcome<T = ()> = Result<T, Failure>;

pub enum Failure {
    /// The arguments are wrong.
    Usage(String),
    /// The data is bad, or the run failed.
    Run(String),
    Interrupted,
    /// Whatever read the results has stopped reading, as `head` does.
    ReaderLeft,
}

impl Failure {
    /// Tells the user, and returns the exit status.
    pub fn report(self) -> u8 {
        let status = match self {
            Self::Usage(_) => 2,
            Self::Run(_) => 1,
            Self::Interrupted => return 130,
            Self::ReaderLeft => return 0,
        };
        show::note(format!("error: {self}"));
        status
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Usage(message) | Self::Run(message) => message,
            Self::Interrupted => "it was interrupted",
            Self::ReaderLeft => "nothing reads its results",
        })
    }
}

impl From<ravine::Error> for Failure {
    fn from(error: ravine::Error) -> Self {
        match error {
            ravine::Error::Setting { name, cause } => {
                Self::Usage(format!("--{}: {cause}", name.replace('_', "-")))
            }
            other => Self::Run(other.to_string()),
        }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ReaderLeft,
            _ => Self::Run(format!("cannot write the results: {error}")),
        }
    }
}
