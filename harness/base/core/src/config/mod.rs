//! What `fwdcheck.toml` says of a compiler that is newer than fwdcheck.

mod content;
mod file;

pub use content::{Config, ExpectedArgument, ImplyingFlag};
pub use file::{ConfigError, FILE_NAME};
