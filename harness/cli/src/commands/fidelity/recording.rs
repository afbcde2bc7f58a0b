//! The file of `fidelity --record`.

use std::io;
use std::path::Path;

use anyhow::ensure;
use fwdcheck_core::{home, input, output};
use fwdcheck_fuzz::fidelity::OclocCall;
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

/// Fails if `path` holds anything but lines of that kind.
pub fn ensure_replaceable<Line: DeserializeOwned>(path: &Path) -> anyhow::Result<()> {
    let has_content =
        (path.metadata()).is_ok_and(|it| it.is_dir() || (it.is_file() && it.len() > 0));
    ensure!(
        !has_content || input::read_json_lines::<Line>(path).is_ok(),
        "{} is not a recording of such a tool, so it is not replaced",
        path.display()
    );
    Ok(())
}

pub fn write(path: &Path, lines: &[u8]) -> io::Result<()> {
    output::write_atomically(path, &*home::hidden(&String::from_utf8_lossy(lines)))
}
