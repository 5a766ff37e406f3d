//! Support vector machines with libsvm's answers, and linear ones with liblinear's objectives.
//!
//! Settings ([`Svm`], [`LinearSvm`]) and [`Data`] give a [`Fit`]: a model, and a [`Certificate`] of
//! how near the optimum it is. A [`Search`] picks C and gamma. No result depends on the number of
//! threads.
//!
//! ```
//! use ravine_svm::{Data, Formulation, Kernel, Matrix, Stop, Svm};
//!
//! let x = Matrix::dense(vec![0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 1.0], 2)?;
//! let xor = [0.0, 1.0, 1.0, 0.0];
//! let svm = Svm { c: 10.0, ..Svm::new(Formulation::CSvc, Kernel::Rbf { gamma: 1.0 }) };
//! let fit = svm.fit(Data::new(&x, &xor))?;
//! assert_eq!(fit.model.predict(&x)?, xor);
//! assert_eq!(fit.certificate().stop, Stop::Converged);
//! # Ok::<(), ravine_svm::Error>(())
//! ```

#![forbid(unsafe_code)]

mod calibration;
mod certificate;
mod crew;
mod data;
mod dual;
mod error;
mod folds;
mod gram;
mod kernel;
mod linear;
mod matrix;
mod model;
mod search;
mod simd;
mod svm;
mod text;
mod watch;

pub use calibration::Calibration;
pub use certificate::{Certificate, Fit, Stop};
pub use data::Data;
pub use error::{Error, Result};
pub use kernel::{Closure, Kernel};
pub use linear::{LinearModel, LinearSvm, Loss, Penalty};
pub use matrix::{Matrix, Values};
pub use model::{Model, Parts, pairs};
pub use search::{Search, Trial};
pub use svm::{Formulation, Svm};
pub use watch::{Flow, Monitor, Progress};
