//! How the crate's values are kept in columns.
//!
//! Whatever names content begins with its hash, so the collector reads every such column the same
//! way.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, Type, ValueRef};
use rusqlite::{Result, Row, ToSql};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Blob, ChangeId, FileState, Hash, Loss, RevisionId, Status};

pub(crate) fn bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

pub(crate) fn path(row: &Row<'_>, column: usize) -> Result<PathBuf> {
    Ok(OsStr::from_bytes(row.get_ref(column)?.as_blob()?).into())
}

/// Times are kept as microseconds since 1970.
pub(crate) fn time(row: &Row<'_>, column: usize) -> Result<Timestamp> {
    Timestamp::from_microsecond(row.get(column)?).map_err(|error| {
        rusqlite::Error::FromSqlConversionFailure(column, Type::Integer, error.into())
    })
}

/// A value kept as JSON text.
pub(crate) struct Json<T>(pub T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, slot: Assign<'_>) -> Result<()> {
        let text = serde_json::to_string(&self.0);
        slot.assign_transient_text(
            text.map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?,
        )
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Self).map_err(FromSqlError::other)
    }
}

macro_rules! wrapper_column {
    ($($name:ident),*) => {$(
        impl ToSql for $name {
            fn to_sql(&self, slot: Assign<'_>) -> Result<()> {
                self.0.to_sql(slot)
            }
        }

        impl FromSql for $name {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                FromSql::column_result(value).map(Self)
            }
        }
    )*};
}

wrapper_column!(RevisionId, ChangeId, Hash);

impl ToSql for Status {
    fn to_sql(&self, slot: Assign<'_>) -> Result<()> {
        slot.assign_int(*self as i64)
    }
}

impl FromSql for Status {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let number = value.as_i64()?;
        let all = [Self::Active, Self::Reverted, Self::Restored, Self::Superseded];
        all.into_iter()
            .find(|status| *status as i64 == number)
            .ok_or(FromSqlError::OutOfRange(number))
    }
}

impl FileState {
    /// The fields, then one letter for the kind.
    pub(crate) fn encode(&self) -> Vec<u8> {
        match self {
            Self::Absent => b"a".into(),
            Self::File { content, mode } => {
                [&content.hash.0[..], &content.size.to_be_bytes(), &mode.to_be_bytes(), b"f"]
                    .concat()
            }
            Self::Symlink { target } => [bytes(target), b"l"].concat(),
            Self::Unrecoverable(Loss::TooLarge { size }) => {
                [&size.to_be_bytes()[..], b"T"].concat()
            }
            Self::Unrecoverable(Loss::Outside) => b"O".into(),
            Self::Unrecoverable(Loss::LostByGit) => b"G".into(),
            Self::Unrecoverable(Loss::Unreadable) => b"U".into(),
            Self::Unrecoverable(Loss::Special) => b"S".into(),
            Self::Unrecoverable(Loss::NotSeen) => b"N".into(),
            Self::Unrecoverable(Loss::TooMany) => b"M".into(),
        }
    }

    pub(crate) fn decode(encoded: &[u8]) -> Option<Self> {
        Some(match encoded {
            b"a" => Self::Absent,
            [fields @ .., b'f'] => {
                let (hash, fields) = fields.split_first_chunk()?;
                let (size, mode) = fields.split_first_chunk()?;
                let content = Blob { hash: Hash(*hash), size: u64::from_be_bytes(*size) };
                Self::File { content, mode: u32::from_be_bytes(mode.try_into().ok()?) }
            }
            [target @ .., b'l'] => Self::Symlink { target: OsStr::from_bytes(target).into() },
            [size @ .., b'T'] => Self::Unrecoverable(Loss::TooLarge {
                size: u64::from_be_bytes(size.try_into().ok()?),
            }),
            b"O" => Self::Unrecoverable(Loss::Outside),
            b"G" => Self::Unrecoverable(Loss::LostByGit),
            b"U" => Self::Unrecoverable(Loss::Unreadable),
            b"S" => Self::Unrecoverable(Loss::Special),
            b"N" => Self::Unrecoverable(Loss::NotSeen),
            b"M" => Self::Unrecoverable(Loss::TooMany),
            _ => return None,
        })
    }
}

impl ToSql for FileState {
    fn to_sql(&self, slot: Assign<'_>) -> Result<()> {
        slot.assign_transient_blob(self.encode())
    }
}

impl FromSql for FileState {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        Self::decode(value.as_blob()?).ok_or(FromSqlError::InvalidType)
    }
}
