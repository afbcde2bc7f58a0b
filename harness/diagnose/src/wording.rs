//! Phrases that findings and reports share.

/// "a, b and 12 more".
pub fn names(all: impl ExactSizeIterator<Item = impl ToString>, shown: usize) -> String {
    let more = all.len().saturating_sub(shown);
    let listed = Vec::from_iter(all.take(shown).map(|it| it.to_string())).join(", ");
    match more {
        0 => listed,
        _ => format!("{listed} and {more} more"),
    }
}
