//! Why a real compiler cannot be used.

use std::io;

use fwdcheck_core::response_files::ResponseFileError;

pub const INSTALL_HINT: &str = "To get a SYCL compiler, install Intel's oneAPI DPC++ (`icpx`) or build intel/llvm; \
     in fwdcheck's repository, `scripts/install-tools oneapi-2025.3` installs one.";

#[derive(Debug, thiserror::Error)]
pub enum RealError {
    #[error("cannot run the compiler `{name}`: {reason}\n{INSTALL_HINT}")]
    Missing { name: String, reason: String },
    #[error("`{name}` is not a SYCL compiler: {reason}\n{INSTALL_HINT}")]
    Unsuitable { name: String, reason: String },
    #[error("cannot work in a scratch folder under {}: {cause}", std::env::temp_dir().display())]
    Scratch { cause: io::Error },
    #[error(transparent)]
    ResponseFile(#[from] ResponseFileError),
}

impl From<io::Error> for RealError {
    fn from(cause: io::Error) -> Self {
        Self::Scratch { cause }
    }
}
