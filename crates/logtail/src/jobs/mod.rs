//! Background jobs, with no daemon.
//!
//! A [`Store`] is a folder of [`Job`]s. Each job has a detached supervisor, which captures its
//! output, records how it ended and holds a kernel lock for as long as it lives. The supervisor is
//! your own program again, calling [`supervise`]:
//!
//! ```no_run
//! use std::sync::atomic::AtomicBool;
//!
//! use logtail::jobs::{self, ProcessGroup, Spec, Store};
//!
//! let mut args = std::env::args_os().skip(1);
//! if let (Some(verb), Some(folder)) = (args.next(), args.next()) && verb == "supervise" {
//!     return Ok(jobs::supervise(folder.as_ref(), &ProcessGroup, &AtomicBool::new(false))?);
//! }
//! let supervisor = [std::env::current_exe()?.into(), "supervise".into()];
//! let job = Store::new("/var/tmp/jobs").start(&Spec::new(["cargo", "test"], "."), &supervisor)?;
//! println!("{:?}", job.wait(|| false)?.state);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bgrun;
mod capture;
mod clean;
mod error;
mod job;
mod launch;
mod processes;
mod record;
mod status;
mod store;
mod supervisor;
mod watch;

pub use clean::{CleanOptions, Cleaned};
pub use error::{Error, Result};
pub use job::Job;
pub use launch::Spec;
pub use processes::{ProcessGroup, Processes};
pub use status::{Leftovers, Loss, State, Status};
pub use store::{Listing, Store};
pub use supervisor::supervise;
pub use watch::{Followed, Line};
