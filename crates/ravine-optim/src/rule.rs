//! What an update rule is, and how rules form a chain.

use crate::{Dynamics, Update};

/// One link in the chain from a gradient to new weights. It is traced once, so a whole chain
/// becomes one pass over each weight.
///
/// ```
/// use ravine_optim::{Rule, Update, minimize};
///
/// /// Steps of one size, whatever the slope.
/// struct SignDescent(f64);
///
/// impl Rule for SignDescent {
///     fn rate(&self) -> Option<f64> {
///         Some(self.0)
///     }
///
///     fn apply(&self, update: &mut Update) {
///         let rate = update.scalar(|now| now.rate);
///         for weight in update.weights() {
///             weight.descend(rate, weight.gradient.sign());
///         }
///     }
/// }
///
/// assert_eq!(minimize(|x| x.square().sum(), &[1.0], SignDescent(0.25), 2)?.x, [0.5]);
/// # Ok::<(), ravine_optim::Error>(())
/// ```
pub trait Rule {
    /// Traces this link.
    fn apply(&self, update: &mut Update);

    /// The learning rate, if this link sets one. A chain has that of its first link that does.
    fn rate(&self) -> Option<f64> {
        None
    }

    /// What a diagnosis can know of the link that sets the rate. Without it, a diagnosis lacks only
    /// the stability limit.
    #[doc(hidden)]
    fn dynamics(&self) -> Dynamics {
        Dynamics::UNKNOWN
    }

    /// This link and then another.
    fn then<Next: Rule>(self, next: Next) -> Chain<Self, Next>
    where
        Self: Sized,
    {
        Chain(self, next)
    }
}

/// Two rules, one after the other.
#[derive(Clone, Copy, Debug)]
pub struct Chain<A, B>(A, B);

impl<A: Rule, B: Rule> Rule for Chain<A, B> {
    fn apply(&self, update: &mut Update) {
        self.0.apply(update);
        self.1.apply(update);
    }

    fn rate(&self) -> Option<f64> {
        self.0.rate().or(self.1.rate())
    }

    fn dynamics(&self) -> Dynamics {
        if self.0.rate().is_some() { self.0.dynamics() } else { self.1.dynamics() }
    }
}

/// A link that may be left out.
impl<R: Rule> Rule for Option<R> {
    fn apply(&self, update: &mut Update) {
        self.iter().for_each(|rule| rule.apply(update));
    }

    fn rate(&self) -> Option<f64> {
        self.as_ref()?.rate()
    }

    fn dynamics(&self) -> Dynamics {
        self.as_ref().map_or(Dynamics::UNKNOWN, R::dynamics)
    }
}

impl<R: Rule + ?Sized> Rule for Box<R> {
    fn apply(&self, update: &mut Update) {
        (**self).apply(update);
    }

    fn rate(&self) -> Option<f64> {
        (**self).rate()
    }

    fn dynamics(&self) -> Dynamics {
        (**self).dynamics()
    }
}
