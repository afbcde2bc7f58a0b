//! The file of `fidelity --record`.

use std::io;
use std::path::Path;

use fwdcheck_fuzz::fidelity::OclocCall;
use fwdcheck_system::{home, input, output};
use serde::Deserialize;
use serde::de::DeserializeOwned;

/// A call with its answer, which a file of `--scenarios` lacks.
#[derive(Deserialize)]
pub struct OclocLine {
    #[serde(flatten)]
    _call: OclocCall,
    #[serde(rename = "ok")]
    _is_built: bool,
}

pub fn write(path: &Path, lines: &[u8]) -> io::Result<()> {
    output::write_atomically(path, &*home::hidden(&String::from_utf8_lossy(lines)))
}

/// Fails if `path` holds anything but lines of that kind.
pub fn ensure_replaceable<Line: DeserializeOwned>(path: &Path) -> io::Result<()> {
    output::ensure_replaceable(path, "recording of such a tool", |_| {
        input::read_json_lines::<Line>(path).is_ok()
    })
}
