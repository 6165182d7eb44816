//! One tool: what the model is told of it, and how a call reaches its handler.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::failure::{Failure, Result};

type Handler = dyn Fn(Value, &Cancel) -> Result<String> + Send + Sync;

/// A function that the model may call.
pub struct Tool {
    pub(super) name: &'static str,
    pub(super) description: String,
    pub(super) read_only: bool,
    properties: Map<String, Value>,
    required: Vec<&'static str>,
    handler: Box<Handler>,
}

/// Tells a slow handler that nobody waits for its answer any more.
#[derive(Clone, Debug, Default)]
pub struct Cancel {
    pub(super) call: Arc<AtomicBool>,
    pub(super) connection: Arc<AtomicBool>,
}

impl Cancel {
    /// Whether the client has withdrawn the call, or has gone.
    pub fn is_cancelled(&self) -> bool {
        self.call.load(Ordering::Relaxed) || self.connection.load(Ordering::Relaxed)
    }
}

impl Tool {
    /// A tool with no arguments yet. The handler may block. Its failure is shown to the model as
    /// a tool error.
    pub fn new<A: DeserializeOwned>(
        name: &'static str,
        description: impl Into<String>,
        handler: impl Fn(A, &Cancel) -> Result<String> + Send + Sync + 'static,
    ) -> Self {
        let handler = Box::new(move |arguments: Value, cancel: &Cancel| {
            let arguments = serde_path_to_error::deserialize(arguments)
                .map_err(|error| Failure::usage(format!("bad argument: {error}")))?;
            handler(arguments, cancel)
        });
        let (properties, required) = Default::default();
        let description = description.into();
        Self { name, description, read_only: false, properties, required, handler }
    }

    /// Adds an argument that every call must give, with its JSON schema.
    #[must_use]
    pub fn required(mut self, name: &'static str, schema: Value) -> Self {
        self.required.push(name);
        self.optional(name, schema)
    }

    /// Adds an argument that may be left out or `null`, with its JSON schema.
    #[must_use]
    pub fn optional(mut self, name: &'static str, schema: Value) -> Self {
        self.properties.insert(name.to_owned(), schema);
        self
    }

    /// Hints to the client that the tool changes nothing of the user's.
    #[must_use]
    pub fn read_only(self) -> Self {
        Self { read_only: true, ..self }
    }

    pub(super) fn schema(&self) -> Map<String, Value> {
        let members = [
            ("type", json!("object")),
            ("properties", json!(self.properties)),
            ("required", json!(self.required)),
        ];
        members.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
    }

    pub(super) fn call(&self, mut given: Map<String, Value>, cancel: &Cancel) -> Result<String> {
        given.retain(|_, value| !value.is_null());
        // A misspelt option, passed over, would give a plausible answer to another question.
        if let Some(unknown) = given.keys().find(|key| !self.properties.contains_key(*key)) {
            let known: Vec<_> = self.properties.keys().map(String::as_str).collect();
            let failure = Failure::usage(format!("{} has no argument `{unknown}`", self.name));
            return Err(failure.hint(format!("it takes [{}]", known.join(", "))));
        }
        (self.handler)(given.into(), cancel)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(serde::Deserialize)]
    struct Repeat {
        text: String,
        #[serde(default)]
        times: usize,
    }

    fn call(arguments: Value) -> String {
        let tool = Tool::new("repeat", "", |it: Repeat, _| Ok(it.text.repeat(it.times + 1)))
            .required("text", json!({"type": "string"}))
            .optional("times", json!({"type": "integer"}));
        let arguments = arguments.as_object().unwrap().clone();
        tool.call(arguments, &Cancel::default()).unwrap_or_else(|failure| failure.to_string())
    }

    #[test]
    fn null_is_an_argument_left_out() {
        assert_eq!(call(json!({"text": "a", "times": null})), "a");
        assert_eq!(call(json!({"text": "a", "times": 1})), "aa");
    }

    #[test]
    fn a_bad_argument_is_named() {
        assert_eq!(call(json!({})), "bad argument: missing field `text`");
        assert!(call(json!({"text": "a", "times": -1})).starts_with("bad argument: times: "));
        assert_eq!(
            call(json!({"txt": "a"})),
            "repeat has no argument `txt`\nhint: it takes [text, times]"
        );
    }
}
