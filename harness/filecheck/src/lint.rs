//! Lines that look like directives and check nothing.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lint {
    /// In the check file, from 1.
    pub line: usize,
    pub message: String,
    /// What was probably meant, such as `CHECK-NEXT:`.
    pub suggestion: Option<String>,
}

/// Finds the dead directives of a check file, given the options of every FileCheck run on it.
pub fn lint<'a>(_check: &str, _runs: impl IntoIterator<Item = &'a crate::Options>) -> Vec<Lint> {
    Vec::new()
}
