//! Reads the SYCL device images of programs, libraries, objects and wheels.
//!
//! It needs no model of a compiler: the formats are those that the SYCL runtime and the linker read.
//! Nothing is loaded or run, and no image is held in memory.
//!
//! A file is taken apart from the outside in. `walk` finds files in folders and `package` in wheels
//! and tarballs, `container` opens archives, `host` finds the images of one program or object, and `code` reads an image.

mod archive;
mod bitcode;
mod bundle;
mod code;
mod container;
mod descriptor;
mod error;
mod gpu;
mod host;
mod magic;
mod memory;
mod offload;
mod package;
mod registration;
mod spirv;
mod vendor;
mod walk;
mod window;
mod ze_info;

use std::path::Path;

pub use error::Error;
use fwdcheck_core::program::Program;
pub use spirv::SpirvModule;
pub use walk::{Found, Survey, survey};
use window::Window;

/// Reads a program, library, object, static archive or bare device image.
pub fn read(path: &Path) -> Result<Program, Error> {
    container::read(&Window::open(path)?, path.parent())
}

/// [`read`] for a file that is already in memory.
pub fn read_bytes(bytes: impl Into<Vec<u8>>) -> Result<Program, Error> {
    container::read(&Window::of_bytes(bytes.into()), None)
}

/// [`read`], with [`Image::contents`]. Memory then grows with the images.
pub fn read_with_contents(path: &Path) -> Result<Program, Error> {
    container::read(&Window::open(path)?.keeping_contents(), path.parent())
}

/// Nothing unless `code` is SPIR-V.
pub fn read_spirv(code: &[u8]) -> Option<SpirvModule> {
    let is_spirv = magic::Kind::of_head(code) == magic::Kind::Spirv;
    is_spirv.then(|| spirv::read(&Window::of_bytes(code.to_vec())).ok())?
}
