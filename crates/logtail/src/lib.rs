//! Reads logs so that an agent never pays twice for a line, and never misses one.
//!
//! Open any file as a [`Log`]. [`Log::tail`] brings what is new since a [`Bookmark`], which
//! [`Bookmarks`] can keep on disk. [`Log::grep`] searches, [`Log::lines`] fetches what was skipped,
//! [`Log::digest`] explains a failure, and [`Log::read_since`] streams every line. [`jobs`] runs
//! commands in the background, into logs that a [`CappedWriter`] keeps small.
//!
//! ```
//! use logtail::{Bookmark, Log, View};
//!
//! # let dir = tempfile::tempdir()?;
//! # let path = dir.path().join("test.log");
//! let mut bookmark = Bookmark::default();
//! let mut poll = || Log::open(&path)?.tail(&mut bookmark, 40, View::default());
//!
//! std::fs::write(&path, "a ... ok\nb ...")?;
//! assert_eq!(poll()?.to_string(), "a ... ok\nb ...\n");
//! std::fs::write(&path, "a ... ok\nb ... FAILED\n")?;
//! assert!(poll()?.to_string().ends_with("log at 2 lines\nb ... FAILED\n"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bulk;
mod capped;
mod chunks;
mod colour;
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
