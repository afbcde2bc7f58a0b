//! Edits to arguments that several faults make.

pub fn cut_at(text: &mut String, separator: char) {
    text.truncate(text.find(separator).unwrap_or(text.len()));
}

pub fn replace_in_each(args: &mut [String], from: &str, to: &str) {
    for arg in args {
        *arg = arg.replace(from, to);
    }
}
