//! Numbers and scores as libsvm prints them.

/// C's `%.{digits}g`.
pub fn general(x: f64, digits: usize) -> String {
    let scientific = format!("{x:.*e}", digits - 1);
    let Some((mantissa, exponent)) = scientific.split_once('e') else {
        return scientific.to_lowercase();
    };
    let exponent: i32 = exponent.parse().expect("an exponent is a whole number");
    let trimmed = |text: &str| match text.contains('.') {
        true => text.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => text.to_owned(),
    };
    match exponent < -4 || exponent >= digits as i32 {
        true => format!("{}e{exponent:+03}", trimmed(mantissa)),
        false => trimmed(&format!("{x:.*}", (digits as i32 - 1 - exponent) as usize)),
    }
}

/// C's `%g`.
pub fn short(x: f64) -> String {
    general(x, 6)
}

/// C's `%.17g`, which loses nothing.
pub fn long(x: f64) -> String {
    general(x, 17)
}

/// The percentage of predictions that are right, and their count.
pub fn accuracy(predictions: &[f64], truths: &[f64]) -> (String, usize) {
    let right = predictions.iter().zip(truths).filter(|(p, y)| p == y).count();
    (short(100.0 * right as f64 / truths.len() as f64), right)
}

/// The mean squared error, and the square of Pearson's correlation.
pub fn regression(predictions: &[f64], truths: &[f64]) -> [String; 2] {
    let mean = |of: &dyn Fn(f64, f64) -> f64| {
        predictions.iter().zip(truths).map(|(&p, &y)| of(p, y)).sum::<f64>() / truths.len() as f64
    };
    let (p0, y0) = (mean(&|p, _| p), mean(&|_, y| y));
    let spreads = mean(&|p, _| (p - p0).powi(2)) * mean(&|_, y| (y - y0).powi(2));
    [mean(&|p, y| (p - y).powi(2)), mean(&|p, y| (p - p0) * (y - y0)).powi(2) / spreads].map(short)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_printed_as_in_c() {
        let numbers =
            [0.0, -1.0, 100.0, 86.666_666_7, 999_999.5, 0.0001, 0.000_012_5, 1e100, f64::NAN];
        assert_eq!(
            numbers.map(short).join(" "),
            "0 -1 100 86.6667 1e+06 0.0001 1.25e-05 1e+100 nan"
        );
        assert_eq!(long(0.1), "0.10000000000000001");
    }
}
