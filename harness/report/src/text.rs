//! Small things that all reports do to text.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

pub use fwdcheck_diagnose::wording::names;
pub use fwdcheck_runner::triage::clipped;

/// Items with equal keys together, in the order of their first ones.
pub fn grouped<T, K: Hash + Eq>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<Vec<T>> {
    let (mut groups, mut places) = (Vec::<Vec<T>>::new(), HashMap::new());
    for item in items {
        let place = *places.entry(key(&item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(item);
    }
    groups
}

/// Each item where it first stands.
pub fn distinct<T: Hash + Eq + Clone>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = HashSet::new();
    items.filter(|it| seen.insert(it.clone())).collect()
}

/// `38 MB`, `9.1 kB`.
pub fn size(bytes: u64) -> String {
    let (number, unit) = if bytes < 1_000_000 {
        (bytes as f64 / 1e3, "kB")
    } else {
        (bytes as f64 / 1e6, "MB")
    };
    format!("{number:.*} {unit}", usize::from(number < 10.0))
}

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

/// [`printable`], on one line.
pub fn one_line(text: &str) -> String {
    printable(text).replace('\n', "\\n")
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
