//! The text that passes between the agent, the notes and git.

mod excerpt;
mod marker;
mod message;
pub(crate) mod prompt;

pub(crate) use excerpt::{Excerpt, first_line, list, plain, shorten};
pub use marker::Marker;
pub use message::CommitMessage;
