//! Keeps builds from taking the machine down.
//!
//! [`run::run`] takes one of the machine's build [`slots`], runs a command under a memory cap, and
//! writes it to a [`journal`]. The library never prints, exits or reads the environment: settings
//! come in as [`run::Options`], and events go to a [`run::Sink`].
//!
//! ```
//! use guard::run::{self, Control, Event, Options};
//!
//! let state = tempfile::tempdir()?;
//! let mut options = Options::new(state.path().join("slots"), "a small build");
//! options.max = Some("64M".parse()?);
//! let mut command = std::process::Command::new("sh");
//! command.args(["-c", "exit 3"]);
//!
//! let outcome = run::run(options, command, &Control::default(), &mut |_: Event| {})?;
//! assert_eq!((outcome.code, outcome.hit_cap()), (3, false));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod files;
#[cfg(feature = "hook")]
pub mod heavy;
#[cfg(feature = "hook")]
pub mod hook;
pub mod journal;
pub mod lease;
#[cfg(feature = "hook")]
mod markdown;
mod os;
#[cfg(feature = "hook")]
pub mod policy;
#[cfg(feature = "hook")]
pub mod reads;
pub mod run;
#[cfg(feature = "hook")]
pub mod sessions;
#[cfg(feature = "hook")]
pub mod shell;
mod size;
pub mod slots;

pub use os::Memory;
pub use size::{ParseSizeError, Size};
