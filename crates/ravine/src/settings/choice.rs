//! From a term to the thing that it names.

use std::fmt::{self, Debug, Display};
use std::ops::Deref;
use std::str::FromStr;

use super::Settings;
use super::grammar::{self, Term, is_same_name};

/// A name, and how to make its value from the arguments.
pub type Entry<T> = (&'static str, fn(&mut Args) -> Result<T, String>);

/// Reads one argument or setting, or says what was wanted.
pub type Reader<T> = fn(&str) -> Result<T, String>;

/// A type whose values are chosen by name.
pub trait Named: Sized + 'static {
    /// What messages call it.
    const WHAT: &'static str;
    const NAMES: &'static [Entry<Self>];

    /// A value that is not written as a name, such as a number or a file, if `text` is one.
    fn literal(_text: &str) -> Option<Result<Self, String>> {
        None
    }

    /// The value of `text`, and its meaning: a text that all spellings of that value share.
    fn read(text: &str) -> Result<(Self, String), String> {
        if let Some(value) = Self::literal(text) {
            return Ok((value?, text.parse::<f64>().map_or(text.into(), |x| x.to_string())));
        }
        match &grammar::parse(text)?[..] {
            [term] => choose(term),
            terms => Err(format!("expected one {}, but found {}", Self::WHAT, terms.len())),
        }
    }
}

/// The value that a term names, and its meaning.
pub fn choose<T: Named>(term: &Term) -> Result<(T, String), String> {
    let Some((name, make)) = T::NAMES.iter().find(|(name, _)| is_same_name(name, &term.word))
    else {
        return Err(unknown(T::WHAT, &term.word, &names::<T>()));
    };
    let taken = vec![false; term.arguments.len()];
    let mut args = Args { term, taken, known: Vec::new(), meaning: name.to_string() };
    let value = make(&mut args).and_then(|value| args.finish().map(|()| value));
    Ok((value.map_err(|cause| format!("in `{term}`, {cause}"))?, args.meaning))
}

pub fn names<T: Named>() -> Vec<&'static str> {
    T::NAMES.iter().map(|(name, _)| *name).collect()
}

/// Says that a name is not known, with the nearest that is, or else all of them.
pub fn unknown(what: &str, name: &str, known: &[&str]) -> String {
    match ravine_data::nearest(name, known.iter().copied()) {
        Some(nearest) => format!("there is no {what} `{name}`; did you mean `{nearest}`?"),
        None if known.is_empty() => format!("there is no {what} `{name}`"),
        None => format!("there is no {what} `{name}`; choose from {}", known.join(", ")),
    }
}

/// A term's arguments. Those without a key are handed out in the order of asking.
pub struct Args<'a> {
    term: &'a Term,
    taken: Vec<bool>,
    known: Vec<&'static str>,
    meaning: String,
}

impl Args<'_> {
    /// The argument `key`, or else `default`.
    pub fn get<T: Debug>(
        &mut self,
        key: &'static str,
        default: T,
        read: impl Fn(&str) -> Result<T, String>,
    ) -> Result<T, String> {
        self.known.push(key);
        let is_keyed =
            |given: &Option<String>| given.as_ref().is_some_and(|k| is_same_name(k, key));
        let arguments = &self.term.arguments;
        let free = || (0..arguments.len()).filter(|&at| !self.taken[at]);
        let by_position = free().find(|&at| arguments[at].key.is_none());
        let value = match by_position.or_else(|| free().find(|&at| is_keyed(&arguments[at].key))) {
            Some(at) => {
                self.taken[at] = true;
                read(&grammar::spell(&arguments[at].value))
                    .map_err(|why| format!("{key}: {why}"))?
            }
            None => default,
        };
        self.meaning += &format!(" {value:?}");
        Ok(value)
    }

    /// The argument `key`, if it is given.
    pub fn optional<T: Debug>(
        &mut self,
        key: &'static str,
        read: Reader<T>,
    ) -> Result<Option<T>, String> {
        self.get(key, None, |text| read(text).map(Some))
    }

    /// The argument `key`, which must be given.
    pub fn required<T: Debug>(&mut self, key: &'static str, read: Reader<T>) -> Result<T, String> {
        let missing = format!("the argument `{key}` is missing");
        self.optional(key, read)?.ok_or_else(|| self.finish().err().unwrap_or(missing))
    }

    fn finish(&self) -> Result<(), String> {
        let Some(at) = self.taken.iter().position(|taken| !taken) else { return Ok(()) };
        Err(match &self.term.arguments[at].key {
            None => format!("there are too many arguments: it takes {}", self.known.len()),
            Some(key) if self.known.iter().any(|known| is_same_name(known, key)) => {
                format!("`{key}` is given twice")
            }
            Some(key) if Settings::field(key).is_ok() => {
                format!("`{key}` is a setting of its own, not an argument")
            }
            Some(key) => unknown("argument", key, &self.known),
        })
    }
}

/// A value together with the text that named it. Make one with `"text".parse()`.
///
/// Two are equal if they mean the same, however they are spelt.
#[derive(Clone)]
pub struct Choice<T> {
    value: T,
    text: String,
    meaning: String,
}

impl<T: Named> FromStr for Choice<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (value, meaning) = T::read(text.trim())?;
        Ok(Self { value, text: text.trim().into(), meaning })
    }
}

impl<T> Deref for Choice<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> PartialEq for Choice<T> {
    fn eq(&self, other: &Self) -> bool {
        self.meaning == other.meaning
    }
}

impl<T> Display for Choice<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl<T> Debug for Choice<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        Debug::fmt(&self.text, f)
    }
}
