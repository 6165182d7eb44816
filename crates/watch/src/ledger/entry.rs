//! What is known about one comment.

use std::fmt;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Comment, Role};

/// How long a comment may be missing before it counts as removed. It spans the steps of a save.
pub(crate) const GRACE: Duration = Duration::from_millis(200);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub comment: Comment,
    pub state: State,
    /// 0, or one more than that of the request during which it appeared.
    pub generation: u32,
    /// Entries are numbered as they are seen, and run in that order.
    #[serde(skip)]
    pub id: u64,
    #[serde(skip)]
    pub seen: Option<Instant>,
    /// It does not run before this.
    #[serde(skip)]
    pub due: Option<Instant>,
    #[serde(skip)]
    pub gone: Option<(Absence, Instant)>,
    /// Whether it was missing when its request ended, so that the handler may have moved it.
    #[serde(skip)]
    pub is_adrift: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum State {
    /// Not yet known to be the user's.
    New,
    Waiting,
    Held(Hold),
    Running(Timestamp),
    /// Handled, and yet to be cleared.
    Done,
    /// It has had its turn, and stays in the file.
    Spent,
}

/// Why a marker does not run until the user releases it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Hold {
    /// It came through git, so it may be someone else's instruction.
    FromGit,
    /// git could not say where it came from, for this reason.
    Untraced(String),
    /// It continues a long line of markers that each appeared while the handler was at work.
    FollowUp,
}

impl fmt::Display for Hold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::FromGit => f.write_str("it came through git"),
            Self::Untraced(why) => write!(f, "it may have come through git ({why})"),
            Self::FollowUp => f.write_str("the agent may have written it, as a follow-up too many"),
        }
    }
}

/// Why a comment was not found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Absence {
    /// Its file no longer has it.
    Removed,
    /// Its file is not there: deleted, or renamed.
    Vanished,
    /// Its file is ignored, unreadable or half written.
    Hidden,
}

impl Entry {
    pub fn absence(&self) -> Option<Absence> {
        self.gone.map(|(absence, _)| absence)
    }

    pub fn has_had_its_turn(&self) -> bool {
        matches!(self.state, State::Running(_) | State::Done | State::Spent)
    }

    /// Ends its turn.
    pub fn end(&mut self, has_succeeded: bool) {
        let is_cleared = has_succeeded && self.comment.role != Role::Remark;
        self.state = if is_cleared { State::Done } else { State::Spent };
        self.is_adrift = self.gone.is_some();
    }

    pub fn is(&self, state: &State) -> bool {
        self.gone.is_none() && self.state == *state
    }

    /// Whether it must be known again wherever the handler puts it.
    pub(super) fn is_followed(&self) -> bool {
        matches!(self.state, State::Running(_) | State::Held(_))
    }

    /// When it can be forgotten, and whether all of the tree must have been seen up to then, since
    /// it may turn up in another file. A handler that `is_busy` may yet put it there.
    pub(super) fn expiry(&self, is_busy: bool) -> Option<(Instant, bool)> {
        let (absence, since) = self.gone?;
        let may_move = absence == Absence::Vanished
            || self.is_adrift
            || self.state == State::Done
            || self.is_followed();
        let stays = absence == Absence::Hidden || (is_busy && self.is_followed());
        (!stays).then_some((since + GRACE, may_move))
    }

    /// Whether `other`, in another file, is this very comment in a new place.
    pub(super) fn has_become(&self, other: &Self) -> bool {
        let is_moved = match self.gone {
            Some((Absence::Vanished, since)) => {
                other.id > self.id && other.seen.is_some_and(|seen| seen + GRACE >= since)
            }
            // The handler has moved the code, and the comment with it.
            Some((Absence::Removed, _))
                if self.is_adrift || matches!(self.state, State::Running(_) | State::Done) =>
            {
                other.generation > self.generation && self.comment.has_same_place(&other.comment)
            }
            _ => false,
        };
        is_moved && other.gone.is_none() && !other.has_had_its_turn()
    }

    /// Whether a restart needs it. What git holds, git can say again.
    pub fn is_worth_keeping(&self) -> bool {
        match self.state {
            State::New | State::Held(Hold::Untraced(_)) => false,
            State::Held(_) => self.comment.kind().is_some(),
            _ => true,
        }
    }
}
