//! How a field of [`Settings`] is reached by name, from a flag, a file or another language.

use std::path::PathBuf;

use serde_json::Value;

use super::choice::{Named, Reader, names};
use super::{Choice, Settings};

/// The description of one setting, from which a front end makes its flag or keyword.
pub struct Field {
    /// Its name in Rust, TOML and Python. A flag has hyphens for the underscores.
    pub name: &'static str,
    /// The heading under which help lists it.
    pub group: &'static str,
    /// A word in capitals that stands for its value.
    pub placeholder: &'static str,
    /// Whether it holds a list.
    pub repeats: bool,
    /// The names that its value can take, if it is chosen by name.
    pub choices: fn() -> Vec<&'static str>,
    pub(super) doc: &'static str,
    pub(super) get: fn(&Settings) -> Value,
    pub(super) set: fn(&mut Settings, &[String]) -> Result<(), String>,
    pub(super) is_same: fn(&Settings, &Settings) -> bool,
}

impl Field {
    /// What it means.
    pub fn help(&self) -> &'static str {
        self.doc.trim()
    }
}

/// One value of a setting.
pub trait Item {
    fn json(&self) -> Value;

    fn choices() -> Vec<&'static str> {
        Vec::new()
    }
}

macro_rules! plain_items {
    ($($type:ty),*) => {$(
        impl Item for $type {
            fn json(&self) -> Value {
                self.to_owned().into()
            }
        }
    )*};
}

plain_items!(f64, u64, usize, String);

impl Item for PathBuf {
    fn json(&self) -> Value {
        self.to_string_lossy().into()
    }
}

impl<T: Named> Item for Choice<T> {
    fn json(&self) -> Value {
        self.to_string().parse().map_or_else(|_| self.to_string().into(), Value::Number)
    }

    fn choices() -> Vec<&'static str> {
        names::<T>()
    }
}

/// A field's container: at most one value, or a list.
pub trait Slot: Sized {
    type Item: Item;
    const REPEATS: bool;

    /// Its value, which is null if it is not set.
    fn json(&self) -> Value;
    fn read(texts: &[String], read: Reader<Self::Item>) -> Result<Self, String>;
}

impl<T: Item> Slot for Option<T> {
    type Item = T;
    const REPEATS: bool = false;

    fn json(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::json)
    }

    fn read(texts: &[String], read: Reader<T>) -> Result<Self, String> {
        match texts {
            [] => Ok(None),
            [text] => read(text).map(Some),
            _ => Err(format!("expected one value, but found {}", texts.len())),
        }
    }
}

impl<T: Item> Slot for Vec<T> {
    type Item = T;
    const REPEATS: bool = true;

    fn json(&self) -> Value {
        if self.is_empty() { Value::Null } else { self.iter().map(T::json).collect() }
    }

    fn read(texts: &[String], read: Reader<T>) -> Result<Self, String> {
        texts.iter().map(|text| read(text)).collect()
    }
}

/// A value as the texts that a command line would give. A table's entries become `KEY=VALUE`.
pub fn texts(value: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items.iter().map(text).collect(),
        Value::Object(entries) => entries.iter().map(|(k, v)| format!("{k}={}", text(v))).collect(),
        single => vec![text(single)],
    }
}

/// Declares [`Settings`], and beside it the [`Field`] that reaches each of its fields.
macro_rules! settings {
    ($(#[$doc:meta])* $($group:literal {$(
        $(#[doc = $help:literal])* $name:ident: $type:ty = $read:expr, $placeholder:literal;
    )*})*) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq)]
        #[non_exhaustive]
        pub struct Settings {
            $($($(#[doc = $help])* pub $name: $type,)*)*
        }

        impl Settings {
            /// Every setting.
            #[doc(hidden)]
            pub const FIELDS: &[Field] = &[$($(Field {
                name: stringify!($name),
                group: $group,
                placeholder: $placeholder,
                repeats: <$type>::REPEATS,
                choices: <<$type as Slot>::Item as Item>::choices,
                doc: concat!($($help),*),
                get: |settings| settings.$name.json(),
                set: |settings, texts| Slot::read(texts, $read).map(|all| settings.$name = all),
                is_same: |a, b| a.$name == b.$name,
            },)*)*];
        }
    };
}

pub(super) use settings;
