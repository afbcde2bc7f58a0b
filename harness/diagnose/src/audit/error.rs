//! Input that cannot be audited at all. What is only partly known is a result, not an error.

use std::io;

use fwdcheck_rules::Place;
use fwdcheck_system::input::InputError;
use fwdcheck_toolchain::ToolchainError;

#[derive(Debug, thiserror::Error)]
pub enum AuditError {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(
        "{0} is a binary file, not a build log (unpack a compressed log; UTF-16 needs its byte-order mark)"
    )]
    Binary(String),
    #[error("{place}: {message}")]
    Malformed { place: Place, message: String },
    #[error(
        "{0} holds no build.ninja, CMake link.txt or compile_commands.json: configure the build first, or audit a log of it (`make -n -B > build.log`)"
    )]
    NoBuildFiles(String),
    #[error(
        "no compiler command in {0}: a log has to show whole commands, as those of `ninja -v`, `ninja -t commands` and `make VERBOSE=1` do"
    )]
    NoCommand(String),
    #[error(
        "no SYCL command in {inputs}: none of its {commands} compile and link commands has -fsycl"
    )]
    NoSyclCommand { inputs: String, commands: usize },
    #[error("{0} has SYCL commands, but links nothing and leaves no device code to link")]
    NoTarget(String),
    #[error(transparent)]
    Toolchain(#[from] ToolchainError),
}

impl AuditError {
    pub(crate) fn unreadable(name: &str, cause: io::Error) -> Self {
        let name = name.to_owned();
        InputError::Unreadable { name, cause }.into()
    }

    pub(crate) fn malformed(place: &Place, message: impl Into<String>) -> Self {
        Self::Malformed {
            place: place.clone(),
            message: message.into(),
        }
    }
}
