//! Kernels, as a sentence names them.

use fwdcheck_core::program::Kernel;

use crate::device::shortened;

/// "the kernel `Saxpy`", or "3 kernels (such as `Saxpy`)".
pub fn kernels_in_words<'a>(
    kernels: impl IntoIterator<Item = &'a Kernel, IntoIter: ExactSizeIterator>,
) -> String {
    let kernels = kernels.into_iter();
    let count = kernels.len();
    let shortest = kernels.min_by_key(|it| (it.mangled().len(), *it));
    let name = in_backticks(&shortest.map(ToString::to_string).unwrap_or_default());
    match count {
        1 => format!("the kernel {name}"),
        count => format!("{count} kernels (such as {name})"),
    }
}

/// Cut to a length that suits a sentence.
pub fn in_backticks(text: &str) -> String {
    format!("`{}`", shortened(text, 80))
}
