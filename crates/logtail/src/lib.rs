//! Reads logs so that an agent never pays twice for a line, and never misses one.

mod capped;
mod chunks;
mod condense;
mod digest;
mod error;
mod follow;
mod gap;
mod grep;
pub mod jobs;
mod lines;
mod log;
mod pattern;
mod row;
mod tail;
mod text;
mod walk;

pub use capped::CappedWriter;
pub use condense::View;
pub use digest::{Digest, DigestLine};
pub use error::{Error, Result};
pub use follow::{Entry, Position};
pub use grep::{GrepOptions, Incomplete, Matches};
pub use lines::{Lines, Span};
pub use log::Log;
pub use pattern::{Pattern, Syntax};
pub use row::{Line, Row};
pub use tail::{Bookmark, Bookmarks, Change, HeldBookmark, Rotated, Tail};
pub use text::{Screen, display};
