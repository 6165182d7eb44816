//! Settings from the config file and the environment, read by the same parser as the flags.
//!
//! The flag `--max-cost` of `zzz` is also the variable `ZZZ_MAX_COST` and the key `max-cost`.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::Path;

use clap::builder::BoolishValueParser;
use clap::{Arg, Args, Command};
use serde::de::DeserializeOwned;
use toml::Value;

use crate::failure::{Failure, Result};
use crate::places;

/// A flag that `=false` turns off again, when a lower layer has it on.
pub trait Switch {
    /// Makes it one.
    fn switch(self) -> Self;
}

impl Switch for Arg {
    fn switch(self) -> Self {
        let arg = self.num_args(0..=1).require_equals(true).default_missing_value("true");
        arg.value_name("BOOL").value_parser(BoolishValueParser::new()).hide_possible_values(true)
    }
}

/// The settings of the config file and those of the environment, in rising precedence.
pub fn below_flags<T: Args>(program: &'static str) -> Result<[T; 2]> {
    below_flags_with_tables(program, &[])
}

/// [`below_flags`] for a config file that also has `tables`, which the program reads itself.
pub fn below_flags_with_tables<T: Args>(program: &'static str, tables: &[&str]) -> Result<[T; 2]> {
    let parser =
        T::augment_args(Command::new(program).no_binary_name(true).disable_help_flag(true));
    let flags: Vec<_> = parser.get_arguments().filter_map(|arg| arg.get_long()).collect();
    let path = places::config_file(program).unwrap_or_default();
    let in_file = file_arguments(&path, &flags, tables)?;
    let in_env = flags.iter().filter_map(|flag| {
        let variable = format!("{program}_{flag}").to_uppercase().replace('-', "_");
        Some(argument(flag, places::from_env(&variable)?))
    });
    let variables = format!("a {}_ variable", program.to_uppercase());
    Ok([parse(&parser, in_file, &path.display())?, parse(&parser, in_env.collect(), &variables)?])
}

/// Reads a TOML file. One that does not exist gives the default.
pub fn read_toml<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    let failure = |error: &dyn std::fmt::Display| {
        Failure::usage(format!("cannot read {}: {error}", path.display()))
    };
    match std::fs::read_to_string(path) {
        Ok(text) => toml::from_str(&text).map_err(|error| failure(&error)),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(T::default())
        }
        Err(error) => Err(failure(&error)),
    }
}

fn file_arguments(path: &Path, flags: &[&str], tables: &[&str]) -> Result<Vec<OsString>> {
    let mut arguments = Vec::new();
    for (key, value) in read_toml::<toml::Table>(path)? {
        if tables.contains(&key.as_str()) {
            continue;
        }
        let flag = key.replace('_', "-");
        if !flags.contains(&flag.as_str()) {
            let failure = Failure::usage(format!("unknown key `{key}` in {}", path.display()));
            return Err(
                failure.hint(format!("the keys are {}", [flags, tables].concat().join(", ")))
            );
        }
        let values = match value {
            Value::Array(values) => values,
            one => vec![one],
        };
        arguments.extend(values.into_iter().map(|value| match value {
            Value::String(text) => argument(&flag, text),
            other => argument(&flag, other.to_string()),
        }));
    }
    Ok(arguments)
}

fn argument(flag: &str, value: impl Into<OsString>) -> OsString {
    let mut argument = OsString::from(format!("--{flag}="));
    argument.push(value.into());
    argument
}

fn parse<T: Args>(
    parser: &Command,
    arguments: Vec<OsString>,
    source: &dyn std::fmt::Display,
) -> Result<T> {
    let matches = parser.clone().try_get_matches_from(arguments);
    matches.and_then(|matches| T::from_arg_matches(&matches)).map_err(|error| {
        let error = error.to_string();
        let cause = error.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
        Failure::usage(format!("bad setting in {source}: {cause}"))
    })
}
