//! What the driver (old model) and the linker wrapper (new model) both decide about a backend call.
//!
//! The rules never use this crate: they must reach the same answers on their own.

pub mod implied;
pub mod libraries;
pub mod options;
pub mod selection;

pub use fwdcheck_core::address::GENERIC_ARCH;
use fwdcheck_core::words::{Word, glue};
use fwdcheck_core::{Arg, Triple};

/// How `clang-offload-wrapper` is told one image's target and the options to embed in it.
pub fn embedding_args(triple: Triple, compile: &[&[Word<'_>]], link: &[Word<'_>]) -> Vec<Arg> {
    let mut args = Vec::with_capacity(3);
    for (flag, lists) in [("-compile-opts=", compile), ("-link-opts=", &[link])] {
        let mut words = lists.iter().copied().flatten();
        if let Some(first) = words.next() {
            let start = String::with_capacity(128) + flag + first;
            args.push(words.fold(start, |text, word| text + " " + word).into());
        }
    }
    args.push(glue(["-target=", triple.short_name()]));
    args
}
