//! Why a job could not be started, found or ended.

use std::io;
use std::path::Path;

/// The result of work on jobs.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job could not be started, found or ended.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// One of its files could not be read or written.
    #[error(transparent)]
    File(#[from] crate::Error),
    /// The [`Spec`](super::Spec) cannot be run.
    #[error("{0}")]
    Invalid(&'static str),
    /// A prefix or a name fits several jobs.
    #[error("`{query}` fits {} jobs, such as {}", ids.len(), ids[..ids.len().min(5)].join(", "))]
    Ambiguous {
        /// What was asked for.
        query: String,
        /// The jobs that it fits.
        ids: Vec<String>,
    },
    /// The job runs, but `bgrun` started it.
    #[error("job {0} was started by bgrun, so it is not ours to end")]
    Foreign(String),
    /// The supervisor did not act on a request to end the job.
    #[error("the supervisor of job {0} does not answer; it will end the job if it wakes")]
    Unresponsive(String),
    /// Some of the job's processes could not be ended.
    #[error("job {0} has processes that could not be ended, such as another user's")]
    Survivors(String),
}

/// For `map_err`.
pub(super) fn failed(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |source| crate::Error::io(action, path)(source).into()
}
