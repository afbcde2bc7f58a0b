//! What the driver (old model) and the linker wrapper (new model) both decide about a backend call.
//!
//! The rules never use this crate: they must reach the same answers on their own.

pub mod implied;
pub mod libraries;
pub mod options;
pub mod selection;

use fwdcheck_core::Triple;
pub use fwdcheck_core::address::GENERIC_ARCH;

/// How `clang-offload-wrapper` is told one image's target and the options to embed in it.
pub fn embedding_args(triple: Triple, compile: &str, link: &str) -> Vec<String> {
    let mut args = Vec::with_capacity(3);
    for (flag, options) in [("-compile-opts=", compile), ("-link-opts=", link)] {
        if !options.is_empty() {
            args.push([flag, options].concat());
        }
    }
    args.push(["-target=", triple.short_name()].concat());
    args
}
