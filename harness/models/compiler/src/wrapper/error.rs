//! Why the wrapper stops.

/// In the real wrapper's words, where it has the error.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WrapperError {
    #[error("unknown argument '{removed}': it was removed; use '{replacement}'")]
    RemovedOption {
        removed: &'static str,
        replacement: &'static str,
    },
    #[error("invalid value '{value}' for '{option}'")]
    InvalidValue { option: &'static str, value: String },
    #[error(
        "-sycl-module-split-mode should be used with the -no-use-sycl-post-link-tool command line option."
    )]
    SplitModeInToolMode,
    #[error(
        "-use-sycl-post-link-tool and -no-use-sycl-post-link-tool options can't be used together."
    )]
    BothPostLinkModes,
    #[error("'file' and 'triple' are required image arguments")]
    IncompleteImage,
    #[error("no SYCL backend for the triple '{0}'")]
    UnknownTriple(String),
    #[error(
        "compile and link options passed to the backend of the target device compiler must be \
         identical for device images of the same target. Mismatched options:\n{0}"
    )]
    ImagesDisagree(String),
    #[error(" SYCL device library file list cannot be empty.")]
    NoDeviceLibraries,
    #[error("Expect single output from the device linker.")]
    SeveralDeviceOutputs,
    #[error("invalid SYCL Table file.")]
    InvalidTable,
    #[error("'llvm-link' failed")]
    DeviceLinkFailed,
    #[error("'ld' failed")]
    LinkerFailed,
}
