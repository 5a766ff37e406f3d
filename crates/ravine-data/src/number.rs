//! Numbers as they are dressed up for display: `1,234.50`, `1.234,5`, `$5`, `12 %`, `(300)`.

use crate::Column;
use crate::cells::Cell;
use crate::decimal::Decimal;

/// A column's decimal mark, which settles cells such as `1,234` that could be read both ways.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    Point,
    Comma,
    /// Nothing tells, so those cells are errors.
    Unknown,
}

impl Mark {
    /// The number that `text` spells, unless there is none or this mark leaves it in doubt.
    pub(crate) fn read(self, text: &str) -> Option<f64> {
        match (readings(text), self) {
            ([Some(point), Some(comma)], Self::Unknown) if point != comma => None,
            ([point, comma], Self::Comma) => comma.or(point),
            ([point, comma], _) => point.or(comma),
        }
    }
}

/// Whether text spells a number with one decimal mark or the other.
pub(crate) fn is_formatted_number(text: &str) -> bool {
    readings(text) != [None; 2]
}

/// The number that text spells if the decimal mark is a point, and if it is a comma.
fn readings(text: &str) -> [Option<f64>; 2] {
    const CURRENCIES: [&str; 14] = [
        "EUR", "USD", "GBP", "CHF", "JPY", "CNY", "INR", "CAD", "AUD", "BRL", "R$", "US$", "A$",
        "C$",
    ];
    let amount = |name: &&str| {
        text.strip_prefix(name).filter(|it| name.ends_with('$') || it.starts_with(' '))
    };
    let text = CURRENCIES.iter().find_map(amount).unwrap_or(text);
    let is_dress = |c: char| c.is_whitespace() || "$€£¥₹%()+-−".contains(c);
    let (body, end) = (text.trim_matches(is_dress), text.trim_end_matches(is_dress).len());
    let (before, after) = (&text[..end - body.len()], &text[end..]);
    let brackets = [before.contains('('), after.contains(')')];
    let signs = [before, after].map(|dress| dress.matches(['-', '−']).count());
    let signs = signs[0] + signs[1] + usize::from(brackets[0]);
    // "3+" is a category, not a number.
    if signs > 1 || brackets[0] != brackets[1] || after.contains('+') {
        return [None; 2];
    }
    let sign = if signs == 1 { -1.0 } else { 1.0 };
    let divisor = if before.contains('%') || after.contains('%') { 100.0 } else { 1.0 };
    [('.', ','), (',', '.')].map(|(mark, other)| Some(sign * bare(body, mark, other)? / divisor))
}

/// Parses digits with a decimal `mark`, grouped by `other` or by spaces, without allocating.
fn bare(text: &str, mark: char, other: char) -> Option<f64> {
    let whole = text.split([mark, '．', 'e', 'E']).next()?;
    let is_gap = |c: char| c == other || c.is_whitespace() || "'’".contains(c);
    let mut groups = whole.split(is_gap).map(|group| group.chars().count());
    if let (Some(first), Some(last)) = (groups.next(), groups.next_back()) {
        // Inner groups have two digits in India.
        let is_grouped = (1..=3).contains(&first) && last == 3 && groups.all(|n| n == 2 || n == 3);
        if !is_grouped || whole.starts_with('0') {
            return None;
        }
    }
    let (mut buffer, mut length) = ([0; 64], 0);
    for c in whole.chars().filter(|&c| !is_gap(c)).chain(text[whole.len()..].chars()) {
        *buffer.get_mut(length)? = match c {
            _ if c == mark => b'.',
            '0'..='9' | 'e' | 'E' | '+' | '-' => c as u8,
            '．' if mark == '.' => b'.',
            '０'..='９' => b'0' + (c as u32 - '０' as u32) as u8,
            _ => return None,
        };
        length += 1;
    }
    str::from_utf8(&buffer[..length]).ok()?.parse().ok()
}

/// What the cells of a column say about its decimal mark.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Evidence {
    point: bool,
    comma: bool,
    /// Some cell has the form `1,234`.
    doubtful_comma: bool,
    /// Some cell has the form `1.234`. That is not looked for once a point has been shown.
    doubtful_point: bool,
}

impl Evidence {
    pub(crate) fn of(column: &Column) -> Self {
        let mut found = Self::of_words(column);
        let shows_point = |cell: Cell| {
            found.doubtful_point |= cell.may_be_grouped();
            match cell {
                Cell::Decimal(Decimal { places, .. }) => places > 0 && !cell.may_be_grouped(),
                _ => matches!(cell, Cell::Float(_)),
            }
        };
        found.point |= column.has_floats() || column.written().any(shows_point);
        found
    }

    /// Adds that of other cells.
    pub(crate) fn add(&mut self, other: Self) {
        self.point |= other.point;
        self.comma |= other.comma;
        self.doubtful_comma |= other.doubtful_comma;
        self.doubtful_point |= other.doubtful_point;
    }

    /// Whether some cells can be read in two ways, and no other settles which.
    pub(crate) fn is_open(self) -> bool {
        !self.point && !self.comma && (self.doubtful_comma || self.doubtful_point)
    }

    fn of_words(column: &Column) -> Self {
        let (mut found, mut numbers, mut others) = (Self::default(), 0, 0);
        for word in column.words().filter(|word| word.contains(['.', ','])).take(10_000) {
            match readings(word) {
                [None, None] => others += 1,
                [point, comma] => {
                    found.point |= comma.is_none();
                    found.comma |= point.is_none();
                    found.doubtful_comma |= word.contains(',');
                    numbers += 1;
                }
            }
        }
        // A few addresses or lists that look like numbers say nothing.
        if numbers >= others { found } else { Self::default() }
    }
}

/// A column follows its own cells where they show a decimal mark, then the other columns, and then
/// the file's separator. Returns the mark that the table as a whole shows.
pub(crate) fn choose_marks(columns: &mut [Column], separator: Option<u8>) -> Option<Mark> {
    let has = |column: &Column, test: fn(Cell) -> bool| column.written().any(test);
    let evidence: Vec<_> = columns.iter().map(|column| column.evidence).collect();
    let anywhere = (evidence.iter().any(|it| it.point), evidence.iter().any(|it| it.comma));
    for (column, own) in columns.iter_mut().zip(evidence) {
        // A writer of three places would not leave some numbers with none.
        let doubtful_point = || {
            has(column, |cell| cell.may_be_grouped())
                && has(column, |cell| matches!(cell, Cell::Decimal(Decimal { places: 0, .. })))
        };
        column.mark = match if own.point || own.comma { (own.point, own.comma) } else { anywhere } {
            (true, false) => Mark::Point,
            (false, true) => Mark::Comma,
            (false, false) if separator == Some(b',') => Mark::Point,
            _ if own.doubtful_comma => Mark::Unknown,
            _ if separator == Some(b';') && doubtful_point() => Mark::Unknown,
            _ => Mark::Point,
        };
    }
    match anywhere {
        (true, true) => Some(Mark::Unknown),
        (false, true) => Some(Mark::Comma),
        (has_point, false) => {
            (has_point || (separator == Some(b',') && columns.len() > 1)).then_some(Mark::Point)
        }
    }
}
