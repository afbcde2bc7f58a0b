//! clang-offload-bundler's bundles, and the ids that name their entries.

use fwdcheck_core::program::{ArchName, Image, Target};

use crate::error::{Error, Result};
use crate::magic::{BUNDLE, Kind};
use crate::window::Window;

pub struct Entry {
    /// `KIND-TRIPLE[-ARCH]`
    pub id: String,
    pub bytes: Window,
}

pub fn entries(bundle: &Window) -> Result<Vec<Entry>> {
    if Kind::of(bundle)? == Kind::CompressedBundle {
        return entries(&decompressed(bundle)?);
    }
    let mut offset = BUNDLE.len() as u64;
    let count = bundle.u64(offset)?;
    offset += 8;
    let entry = |_| {
        let bytes = bundle.part(bundle.u64(offset)?, bundle.u64(offset + 8)?)?;
        let id = bundle.part(offset + 24, bundle.u64(offset + 16)?)?;
        offset += 24 + id.len();
        let id = id.text(0)?;
        Ok(Entry { id, bytes })
    };
    (0..count).map(entry).collect()
}

/// Each version of the header has more, or wider, sizes before the hash.
fn decompressed(bundle: &Window) -> Result<Window> {
    const ZSTD: u16 = 1;
    match (bundle.u16(4)?, bundle.u16(6)?) {
        (1, ZSTD) => bundle.rest(20)?.without_zstd(),
        (2, ZSTD) => bundle.rest(24)?.without_zstd(),
        (3, ZSTD) => bundle.rest(32)?.without_zstd(),
        (version, method) => Err(Error::Unsupported(format!(
            "a compressed bundle of version {version} and method {method}"
        ))),
    }
}

/// An empty image for an id such as `sycl-spir64_gen-unknown-unknown-dg1`, if it is one of SYCL's.
pub fn image_of_id(id: &str) -> Option<Image> {
    let triple = id.strip_prefix("sycl-")?;
    let mut image = Image::new(Target::parse(triple));
    image.arch = arch_of_id(id);
    Some(image)
}

/// The arch follows the kind and a triple of three parts, or of four with the last one empty.
pub fn arch_of_id(id: &str) -> Option<ArchName> {
    let rest = id.splitn(5, '-').nth(4)?;
    ArchName::parse(
        rest.trim_start_matches("sycldevice")
            .trim_start_matches('-'),
    )
}
