//! What several Claude Code sessions that share a machine and one person need to know.
//!
//! [`Sessions`] and [`Clis`] answer the callbacks of [`Questions`](crate::policy::Questions),
//! [`Messages`](crate::policy::Messages) and [`permission()`]. [`Notes`] keeps the questions that
//! wait, and [`check_post`] checks a report.
//!
//! ```
//! use guard::policy::Guide;
//! use guard::sessions::{Clis, Session, Sessions};
//!
//! let state = tempfile::tempdir()?;
//! let sessions = Sessions { dir: state.path().join("sessions") };
//! let clis = Clis { dir: state.path().join(".claude/sessions") };
//! let mut session = Session::of_this_process(Some("a".into()), "/".into(), jiff::Timestamp::now());
//! session.guide = true;
//! sessions.record(&session)?;
//!
//! assert_eq!(sessions.guide("a", &clis, None), Guide::Here);
//! assert_eq!(sessions.guide("b", &clis, None), Guide::Elsewhere { person: None });
//! # Ok::<(), std::io::Error>(())
//! ```

mod clis;
mod notes;
mod permission;
mod records;
mod report;
mod store;

pub use clis::{Cli, Clis};
pub use notes::{Note, Notes};
pub use permission::{ACCEPT_EDITS, Request, permission};
pub use records::{Session, Sessions};
pub use report::{POST_TOOL, ReportStyle, check_post};

/// How the id of a desktop session starts.
pub(crate) const DESKTOP: &str = "local_";
