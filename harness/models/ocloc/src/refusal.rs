//! Why ocloc builds nothing, in its own words where it has any.

use fwdcheck_core::devices::{OclocQuirk, OclocRelease};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// An unknown word, or an option without its value. The program's name has position 0.
    #[error("Invalid option (arg {position}): {word}")]
    InvalidOption { position: usize, word: String },
    #[error("Error: Device name missing.")]
    NoDevice,
    #[error("Error! Command does not contain device argument!")]
    NoDeviceForFatBinary,
    #[error("{}", unknown_device(*release, device))]
    UnknownDevice {
        release: OclocRelease,
        device: String,
    },
    #[error("Failed to parse target : {0} - invalid device:")]
    UnknownListItem(String),
    #[error("Invalid range : {0} - should be from:to or :to or from:")]
    MalformedRange(String),
    #[error("Failed to parse target : {0}.")]
    UnknownRange(String),
    #[error("Failed to parse target devices from : {0}")]
    EmptySelection(String),
    #[error("Error: Invalid device in -device_options: {0}")]
    UnknownDeviceOptionsKey(String),
    /// ocloc prints only the name of the C++ function that threw: `stoi` or `stoul`.
    #[error("{0}")]
    NotANumber(&'static str),
    /// A value that its option does not take, or options that exclude each other.
    #[error("{0}")]
    Unusable(String),
    /// The compiler behind ocloc refuses what `-options` holds.
    #[error("{0}")]
    Backend(String),
    #[error("ocloc crashes on {0}")]
    Crash(&'static str),
    /// The model's refusal, not ocloc's.
    #[error("past fwdcheck's limit of {0}")]
    Limit(&'static str),
}

fn unknown_device(release: OclocRelease, device: &str) -> String {
    match release.has(OclocQuirk::AsksForHardwareInfo) {
        false => format!("Could not determine device target: {device}."),
        true => format!("Error: Cannot get HW Info for device {device}."),
    }
}
