//! A flag for each of the library's settings, and the same from a TOML file.

use std::path::{Path, PathBuf};

use clap::{Arg, ArgAction, ArgMatches, Command, FromArgMatches, value_parser};
use ravine::Settings;
use ravine::settings::{Field, LayerSpec, Start};
use serde_json::{Map, Value};

use crate::failure::{Failure, Outcome};
use crate::text_file;

const MAX_CONFIG_MIB: u64 = 16;

/// The settings as they were typed. They are read later, so that all errors in them look alike.
#[derive(Default)]
pub struct SettingFlags {
    config: Option<PathBuf>,
    given: Given,
}

/// Settings by name, each with its texts.
type Given = Vec<(&'static str, Vec<String>)>;

impl SettingFlags {
    /// The settings of the file, overridden by those of the flags.
    pub fn settings(&self) -> Outcome<Settings> {
        let mut settings = self.config.as_deref().map(read_config).transpose()?.unwrap_or_default();
        for (name, texts) in &self.given {
            settings.set(name, texts.clone())?;
        }
        Ok(settings)
    }

    /// The same without the flags that `is_axis` picks by name and count, and those flags' values.
    pub fn settings_apart_from(
        &self,
        is_axis: impl Fn(&str, usize) -> bool,
    ) -> Outcome<(Settings, Given)> {
        let (axes, given) = self.given.iter().cloned().partition(|it| is_axis(it.0, it.1.len()));
        Ok((Self { config: self.config.clone(), given }.settings()?, axes))
    }

    /// Every file that a run with these settings reads, beside its data.
    pub fn files<'a>(&'a self, settings: &'a Settings) -> Vec<&'a Path> {
        let Settings { labels, valid_labels, test, test_labels, init, .. } = settings;
        let named = [&self.config, labels, valid_labels, test, test_labels];
        let mut files: Vec<&Path> = named.into_iter().filter_map(Option::as_deref).collect();
        files.extend(settings.valid_file());
        if let Some(Start::File(path)) = init.as_deref() {
            files.push(path);
        }
        files
    }
}

fn read_config(path: &Path) -> Outcome<Settings> {
    let name = path.display();
    let text = text_file::read(path, MAX_CONFIG_MIB)?;
    let entries: Map<String, Value> =
        toml::from_str(&text).map_err(|why| Failure::Usage(format!("{name}: {why}")))?;
    let mut settings = Settings::default();
    for (key, value) in entries {
        // JSON has no infinity or NaN, so TOML's arrive as null, which would unset the setting.
        let value = if value.is_null() { "NaN".into() } else { value };
        settings.set(&key, value).map_err(|why| Failure::Usage(format!("{name}: {why}")))?;
    }
    Ok(settings)
}

/// A setting's flag, without its leading hyphens.
pub fn flag_of(name: &str) -> String {
    name.replace('_', "-")
}

fn argument(field: &'static Field) -> Arg {
    let mut help = field.help().to_owned();
    if let names @ [_, ..] = &(field.choices)()[..] {
        help += &format!(" [{}]", names.join(", "));
    }
    if field.name == "model" {
        help += &format!(" [layers: {}]", LayerSpec::names().join(", "));
    }
    Arg::new(field.name)
        .long(flag_of(field.name))
        .value_name(field.placeholder)
        .help(help)
        .help_heading(field.group)
        .allow_negative_numbers(true)
        .action(if field.repeats { ArgAction::Append } else { ArgAction::Set })
}

impl clap::Args for SettingFlags {
    fn augment_args(command: Command) -> Command {
        let config = Arg::new("config").long("config").value_name("FILE");
        let config = config.value_parser(value_parser!(PathBuf));
        let help = "A TOML file of settings, with the flags' names as keys. Flags override it";
        // A later flag wins, so that a fix can be pasted on to the end of a command.
        command
            .args_override_self(true)
            .arg(config.help(help))
            .args(Settings::FIELDS.iter().map(argument))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for SettingFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let texts =
            |field: &Field| Some((field.name, matches.get_many(field.name)?.cloned().collect()));
        let given = Settings::FIELDS.iter().filter_map(texts).collect();
        Ok(Self { config: matches.get_one("config").cloned(), given })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}
