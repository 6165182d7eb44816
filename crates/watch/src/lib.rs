//! Turns `ai!` and `ai?` comments in source files into requests.
//!
//! A [`Scanner`] finds each [`Marker`] in a file's bytes, and clears it again. It lexes the file's
//! language, so what only looks like a comment is left alone.
//!
//! ```
//! let scanner = watch::Scanner::default();
//! let source = b"let tip = \"// ai! not this\"; // ai! translate it\n";
//!
//! let markers = scanner.scan("tip.rs".as_ref(), source);
//! assert_eq!(markers[0].text, "translate it");
//! assert_eq!(markers[0].provenance(), "tip.rs:1 (ai!)");
//! assert_eq!(scanner.clear(source, &markers[0]).unwrap(), b"let tip = \"// ai! not this\";\n");
//! ```
//!
//! A [`Watcher`] hands each marker of a tree to a [`Handler`] exactly once, and then clears it; see
//! `examples/embed.rs`. [`survey`] lists them and changes nothing, and [`history`] reads the log.

mod clock;
mod error;
mod git;
mod handler;
mod ledger;
mod options;
mod scan;
mod store;
mod survey;
mod tracker;
mod tree;
mod watcher;

pub use clock::{Clock, ManualClock, SystemClock};
pub use error::{Error, Result, Trouble, Warning};
pub use handler::{Cost, Handler, Outcome, Reply, Request};
pub use ledger::Hold;
pub use options::{Mode, Options};
pub use scan::{
    Kind, LanguageConfig, Marker, Note, Placement, ScanConfig, ScanConfigError, Scanner,
};
pub use store::{Record, history};
pub use survey::{Listed, Status, Survey, survey};
pub use watcher::{Event, Stopper, Watcher};
