//! The time stamps of a `.ts` file. A model counts steps, so they are checked and then dropped.

use crate::Value;
use crate::date::{Order, days};
use crate::error::quoted;

/// How many times the shortest step of a file the longest may be, if stamps are numbers.
const SLACK: f64 = 1.05;
/// The same for dates, among which months, weekends and holidays are as even as data gets.
const CALENDAR_SLACK: f64 = 5.0;

/// The shortest and the longest step so far, if days come first and if months do.
pub(super) struct Stamps([[f64; 2]; 2]);

impl Default for Stamps {
    fn default() -> Self {
        Self([[f64::INFINITY, 0.0]; 2])
    }
}

impl Stamps {
    /// The values of channels such as `(0,1.5),(1,2.5):(0,7),(1,8)`. A stamp may hold colons.
    pub fn strip<'a>(&mut self, row: &'a str) -> Result<Vec<Vec<&'a str>>, String> {
        let mut channels = vec![(Vec::new(), Vec::new())];
        for piece in row.split_terminator(')') {
            let pair =
                piece.split_once('(').and_then(|(gap, pair)| Some((gap, pair.rsplit_once(',')?)));
            let (gap, (stamp, value)) =
                pair.ok_or_else(|| format!("{} is not (time,value)", quoted(piece)))?;
            channels.extend(gap.matches(':').map(|_| Default::default()));
            let (stamps, values) = channels.last_mut().expect("there is one from the start");
            stamps.push(stamp.trim());
            values.push(value);
        }
        if let Some(other) = channels.iter().position(|channel| channel.0 != channels[0].0) {
            return Err(format!("channels 1 and {} have different time stamps", other + 1));
        } else if !self.stay_even(&channels[0].0) {
            let cause = "its time stamps do not rise in even steps, as long as those of other rows; \
                         resample the series";
            return Err(cause.into());
        }
        Ok(channels.into_iter().map(|(_, values)| values).collect())
    }

    fn stay_even(&mut self, stamps: &[&str]) -> bool {
        let finite = |stamp: &&str| stamp.parse().ok().filter(|time: &f64| time.is_finite());
        let numbers: Option<Vec<f64>> = stamps.iter().map(finite).collect();
        let slack = if numbers.is_some() { SLACK } else { CALENDAR_SLACK };
        // Dates are read to the second, so finer ones can only be compared as text.
        let dates = |order| {
            let day = |stamp: &&str| days(Value::Text(stamp), Some(order)).ok().flatten();
            let dates: Vec<f64> = stamps.iter().map(day).collect::<Option<_>>()?;
            dates.windows(2).all(|pair| pair[0] != pair[1]).then_some(dates)
        };
        let mut is_even = false;
        for (order, [least, most]) in
            [Order::DayFirst, Order::MonthFirst].into_iter().zip(&mut self.0)
        {
            let Some(times) = numbers.clone().or_else(|| dates(order)) else {
                return stamps.is_sorted_by(|a, b| a < b);
            };
            for gap in times.windows(2).map(|pair| pair[1] - pair[0]) {
                (*least, *most) = (least.min(gap), most.max(gap));
            }
            is_even |= *least > 0.0 && *most <= slack * (1.0 + 1e-9) * *least;
        }
        is_even
    }
}
