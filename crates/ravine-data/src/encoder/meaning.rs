//! What an encoder's outputs stand for.

use super::feature::Feature;
use super::{Encoder, Input};
use crate::error::quoted;

impl Encoder {
    /// The table's column that this position in an encoded row comes from.
    #[doc(hidden)]
    pub fn column_of_input(&self, position: usize) -> Option<&str> {
        let Input::Table(schema) = &self.0 else { return None };
        let inputs = schema.inputs();
        inputs.flat_map(|(name, feature)| std::iter::repeat_n(name, feature.width())).nth(position)
    }

    /// Unless encoded rows are just the data's own numbers: the first difference, and its remedy.
    #[doc(hidden)]
    pub fn change(&self) -> Option<String> {
        let unscale = "train with --scale none";
        let change = |(name, feature): (&str, &Feature)| {
            let what = match *feature {
                Feature::Number { indicator: true, .. } => {
                    "has missing values; fill them in".into()
                }
                Feature::Number { centre: 0.0, scale: 1.0, .. } => return None,
                Feature::Number { .. } => {
                    format!("is standardised; scale it yourself, and {unscale}")
                }
                _ => "is not a number; encode it yourself, or leave it out with --drop".into(),
            };
            Some(format!("column {} {what}", quoted(name)))
        };
        match &self.0 {
            Input::Table(schema) => schema.inputs().find_map(change),
            Input::Images { scale: 1.0, .. } => None,
            _ if self.reads_sparse() => None,
            _ => Some(format!("its inputs are scaled; {unscale}, on a table or a LIBSVM file")),
        }
    }
}
