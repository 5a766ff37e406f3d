//! Numbers as a sentence shows them.

/// A number to three significant figures, with an exponent only where that is shorter.
///
/// ```
/// use ravine_diagnose::figure;
///
/// assert_eq!([0.012345, 1234.5, 2e-7, 0.0].map(figure), ["0.0123", "1230", "2e-7", "0"]);
/// ```
pub fn figure(value: f64) -> String {
    match format!("{value:.2e}").parse::<f64>() {
        Ok(0.0) => "0".into(),
        Ok(rounded) if (1e-4..1e6).contains(&rounded.abs()) => rounded.to_string(),
        Ok(rounded) if rounded.is_finite() => format!("{rounded:e}"),
        _ => "infinity".into(),
    }
}
