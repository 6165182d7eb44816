//! Serving tools to an agent, by the Model Context Protocol on stdio.
//!
//! ```no_run
//! use bee::mcp::{Server, Tool};
//! use serde_json::json;
//!
//! #[derive(serde::Deserialize)]
//! struct Echo {
//!     text: String,
//! }
//!
//! let echo = Tool::new("echo", "Repeats a text.", |echo: Echo, _cancel| Ok(echo.text))
//!     .required("text", json!({"type": "string", "description": "What to repeat"}))
//!     .read_only();
//! Server { name: "demo", instructions: "Use echo to hear yourself.", tools: vec![echo] }.serve()?;
//! # Ok::<(), bee::failure::Failure>(())
//! ```

mod service;
mod tool;

pub use tool::{Cancel, Tool};

use crate::failure::Result;

/// A program's tools.
pub struct Server {
    /// The program's name.
    pub name: &'static str,
    /// When to use the tools, for the agent's system prompt.
    pub instructions: &'static str,
    /// The tools, in the order that they are listed.
    pub tools: Vec<Tool>,
}

impl Server {
    /// Serves until stdin closes, which cancels the calls in progress and waits for them.
    /// Each call has a thread of its own. Nothing else may write to stdout.
    pub fn serve(self) -> Result<()> {
        service::serve(self)
    }
}
