//! The update rules. A chain of them reads in the order in which they act:
//!
//! ```
//! use ravine_optim::Rule;
//! use ravine_optim::rules::{Adam, average, clip_norm, decoupled_decay};
//!
//! let adamw = clip_norm(1.0).then(decoupled_decay(0.01)).then(Adam::new(1e-3)).then(average(0.99));
//! assert_eq!(adamw.rate(), Some(1e-3));
//! ```
//!
//! In the recurrences `θ` is a weight, `g` its gradient, `η` the scheduled rate and `t` the number
//! of the update, from 1. Names, defaults and results are those of `torch.optim`.

/// Declares a rule's struct: its rate, its other fields, and `new` with their defaults.
macro_rules! rule {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty = $default:expr,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub struct $name {
            /// The learning rate.
            pub lr: f64,
            $($(#[$field_doc])*
            #[doc = concat!("By default ", stringify!($default), ".")]
            pub $field: $type,)*
        }

        impl $name {
            /// The rule at this learning rate, with defaults for the rest.
            pub fn new(lr: f64) -> Self {
                Self { lr, $($field: $default),* }
            }
        }
    };
}

mod adadelta;
mod adagrad;
mod adam;
mod adamax;
mod average;
mod clip;
mod decay;
mod nadam;
mod rmsprop;
mod rprop;
mod schedule_free;
mod sgd;

pub use adadelta::AdaDelta;
pub use adagrad::AdaGrad;
pub use adam::Adam;
pub use adamax::AdaMax;
pub use average::average;
pub use clip::{clip_norm, clip_value};
pub use decay::{decoupled_decay, l2_decay};
pub use nadam::Nadam;
pub use rmsprop::RmsProp;
pub use rprop::Rprop;
pub use schedule_free::ScheduleFree;
pub use sgd::Sgd;

use crate::{Rule, Update};

/// A link that sets no rate.
#[derive(Clone, Copy)]
struct Link<F>(F);

impl<F: Fn(&mut Update)> Rule for Link<F> {
    fn apply(&self, update: &mut Update) {
        self.0(update);
    }
}

/// `1 - βᵗ`: the total weight in a moving average that started at zero.
fn debias(beta: f64, t: f64) -> f64 {
    1.0 - beta.powf(t)
}
