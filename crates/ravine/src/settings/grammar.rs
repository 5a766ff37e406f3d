//! The one grammar of models, optimisers and the rest: `name` or `name(value, key=value)`.
//!
//! A value is itself a list of such terms, so layers can nest.

use std::fmt::{self, Display};

const MAX_LENGTH: usize = 1 << 16;
const MAX_DEPTH: usize = 16;

/// A word, with any arguments.
#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    pub word: String,
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    pub key: Option<String>,
    pub value: Vec<Term>,
}

/// Parses terms that are separated by spaces or commas.
pub fn parse(text: &str) -> Result<Vec<Term>, String> {
    if text.len() > MAX_LENGTH {
        return Err(format!("the text is over the limit of {MAX_LENGTH} bytes"));
    }
    let mut parser = Parser { text, rest: text };
    let mut terms = parser.terms(0)?;
    while parser.take(',') {
        terms.extend(parser.terms(0)?);
    }
    if parser.rest.is_empty() { Ok(terms) } else { Err(parser.expected("a name")) }
}

/// Whether two names are the same but for case, hyphens and underscores.
pub fn is_same_name(a: &str, b: &str) -> bool {
    let letters = |name| str::bytes(name).filter(|c| !b"-_".contains(c));
    letters(a).map(|c| c.to_ascii_lowercase()).eq(letters(b).map(|c| c.to_ascii_lowercase()))
}

/// Terms as they would be written.
pub fn spell(terms: &[Term]) -> String {
    terms.iter().map(Term::to_string).collect::<Vec<_>>().join(" ")
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
}

impl Parser<'_> {
    /// One term or more.
    fn terms(&mut self, depth: usize) -> Result<Vec<Term>, String> {
        let mut terms = Vec::new();
        while let Some(word) = self.word() {
            let arguments = if self.take('(') { self.arguments(depth + 1)? } else { Vec::new() };
            terms.push(Term { word, arguments });
        }
        if terms.is_empty() { Err(self.expected("a name or a number")) } else { Ok(terms) }
    }

    /// Everything up to the closing bracket.
    fn arguments(&mut self, depth: usize) -> Result<Vec<Argument>, String> {
        if depth > MAX_DEPTH {
            return Err(format!("brackets nest deeper than the limit of {MAX_DEPTH}"));
        }
        let mut arguments = Vec::new();
        while !self.take(')') {
            if !arguments.is_empty() && !self.take(',') {
                return Err(self.expected("`,` or `)`"));
            }
            let start = self.rest;
            let key = self.word().filter(|_| self.take('='));
            if key.is_none() {
                self.rest = start;
            }
            arguments.push(Argument { key, value: self.terms(depth)? });
        }
        Ok(arguments)
    }

    fn word(&mut self) -> Option<String> {
        self.rest = self.rest.trim_start();
        let end = self.rest.find(|c: char| c.is_whitespace() || "(),=".contains(c));
        let (word, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest;
        (!word.is_empty()).then(|| word.into())
    }

    fn take(&mut self, mark: char) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn expected(&self, what: &str) -> String {
        let position = 1 + self.text[..self.text.len() - self.rest.len()].chars().count();
        match self.rest.chars().next() {
            Some(found) => format!("expected {what} at character {position}, but found `{found}`"),
            None => format!("expected {what} at character {position}, but the text ends"),
        }
    }
}

impl Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let arguments = self.arguments.iter().map(|Argument { key, value }| match key {
            Some(key) => format!("{key}={}", spell(value)),
            None => spell(value),
        });
        match arguments.collect::<Vec<_>>().join(", ").as_str() {
            "" => write!(f, "{}", self.word),
            arguments => write!(f, "{}({arguments})", self.word),
        }
    }
}
