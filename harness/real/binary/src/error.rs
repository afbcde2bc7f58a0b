//! Why a file cannot be read.

use std::{fmt, io};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Io(io::Error),
    #[error("not a program, library, object, archive or device image")]
    NotBinary,
    #[error("truncated or damaged: {0}")]
    Damaged(String),
    /// It may be sound, but what it holds cannot be told.
    #[error("{0}, which is not read")]
    Unsupported(String),
    #[error("past the limit: {0}")]
    Limit(&'static str),
    #[error("{place}: {cause}")]
    At { place: String, cause: Box<Error> },
}

pub type Result<T> = std::result::Result<T, Error>;

pub fn damaged(what: impl fmt::Display) -> Error {
    Error::Damaged(what.to_string())
}

/// Unwraps an error that had to pass through `io::Read`.
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(Self::Io)
    }
}

impl From<object::Error> for Error {
    fn from(error: object::Error) -> Self {
        damaged(error)
    }
}

pub trait Placed<T> {
    /// Says where in a file an error arose.
    fn at<P: fmt::Display>(self, place: impl FnOnce() -> P) -> Result<T>;
}

impl<T> Placed<T> for Result<T> {
    fn at<P: fmt::Display>(self, place: impl FnOnce() -> P) -> Result<T> {
        self.map_err(|cause| Error::At {
            place: place().to_string(),
            cause: Box::new(cause),
        })
    }
}
