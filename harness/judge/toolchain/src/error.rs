//! Why a toolchain cannot be found or run.

use fwdcheck_adapter as real;

#[derive(Debug, thiserror::Error)]
pub enum ToolchainError {
    #[error("unknown quirk or seeded fault `{name}`{}", did_you_mean(*suggestion))]
    UnknownQuirk {
        name: String,
        suggestion: Option<&'static str>,
    },
    #[error("`{name}` is neither a built-in toolchain nor a program on PATH{}\n`fwdcheck toolchains` lists the built-in ones. {}", did_you_mean(*suggestion), real::INSTALL_HINT)]
    Unknown {
        name: String,
        suggestion: Option<&'static str>,
    },
    #[error(transparent)]
    Real(#[from] real::RealError),
    #[error(transparent)]
    ResponseFile(#[from] fwdcheck_core::response_files::ResponseFileError),
}

fn did_you_mean(suggestion: Option<&str>) -> String {
    suggestion
        .map(|name| format!("; did you mean `{name}`?"))
        .unwrap_or_default()
}
