//! Edits to arguments that several faults make.

use fwdcheck_core::Arg;
pub fn cut_at(text: &mut Arg, separator: char) {
    let end = text.find(separator).unwrap_or(text.len());
    text.to_mut().truncate(end);
}

pub fn replace_in_each(args: &mut [Arg], from: &str, to: &str) {
    for arg in args {
        *arg = arg.replace(from, to).into();
    }
}
