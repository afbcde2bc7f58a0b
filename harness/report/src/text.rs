//! Small things that all reports do to text.

pub use fwdcheck_runner::triage::clipped;

/// `1 case`, `2 cases`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Spells out what XML forbids and nobody can see, as `\u{1b}`. Line feeds stay.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if (c.is_control() && c != '\n') || matches!(c, '\u{fffe}' | '\u{ffff}') {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// The pieces of a message, each with whether it stands between backticks.
pub fn spans(message: &str) -> Vec<(&str, bool)> {
    if message.matches('`').count() % 2 == 1 {
        return vec![(message, false)];
    }
    let is_code = [false, true].into_iter().cycle();
    message.split('`').zip(is_code).collect()
}

/// Whether a baseline's link may become a hyperlink, as `javascript:` must not.
pub fn is_web_address(link: &str) -> bool {
    link.starts_with("https://") || link.starts_with("http://")
}
