//! The features that conditions may name, and those that a toolchain has.

use std::sync::LazyLock;

use fwdcheck_toolchain::{Release, Toolchain};

pub const REAL: &str = "real";
const BUILT_IN: &str = "built-in";
/// It takes the flags of community clang, and means the same by them.
pub const COMMUNITY: &str = "community";
/// It has the flags and defaults of DPC++.
const DPCPP: &str = "dpcpp";
const SYSTEM: &str = match std::env::consts::OS.as_bytes() {
    b"windows" => "system-windows",
    b"macos" => "system-darwin",
    _ => "system-linux",
};

/// Every feature that some toolchain or offload model has.
pub static DECLARED: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let mut features: Vec<_> = Release::ALL.into_iter().flat_map(of_release).collect();
    features.extend(["old", "new", REAL, DPCPP, BUILT_IN]);
    features.extend(["system-linux", "system-darwin", "system-windows"]);
    features.sort_unstable();
    features.dedup();
    features
});

/// Its name, its family, and the wrapper options that carry link-time options.
fn of_release(release: Release) -> Vec<&'static str> {
    let name = release.name();
    match name.split_once('-') {
        Some(("oneapi", _)) => vec![name, "oneapi", "tool-args"],
        Some((family, _)) => vec![name, family, "device-args"],
        None => vec![name, "device-args", COMMUNITY],
    }
}

/// A quirk that is switched on or off changes nothing here: the cases are to catch it.
pub fn of_toolchain(toolchain: &Toolchain) -> Vec<&'static str> {
    let mut features = toolchain.release().map(of_release).unwrap_or_default();
    features.push(if toolchain.is_dpcpp() {
        DPCPP
    } else {
        COMMUNITY
    });
    features.push(SYSTEM);
    features.push(if toolchain.is_real() { REAL } else { BUILT_IN });
    features
}

/// A real release's features as its model has them, and the reverse.
pub fn of_twin<'a>(features: &[&'a str]) -> Vec<&'a str> {
    let swapped = |feature: &&'a str| match *feature {
        REAL => BUILT_IN,
        BUILT_IN => REAL,
        other => other,
    };
    features.iter().map(swapped).collect()
}
