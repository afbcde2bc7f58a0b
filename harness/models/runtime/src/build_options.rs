//! The options that the GPU compiler knows. It ignores all others without a word.

use std::collections::BTreeMap;
use std::sync::LazyLock;

/// Each spelling, with its name after the prefix.
static KNOWN: LazyLock<BTreeMap<String, &str>> = LazyLock::new(|| {
    let rows = include_str!("../data/build-options.txt")
        .lines()
        .filter_map(|it| it.split_once(" : "));
    rows.flat_map(|(prefixes, names)| {
        names.split(' ').flat_map(move |name| {
            prefixes
                .split(' ')
                .map(move |prefix| ([prefix, name].concat(), name))
        })
    })
    .collect()
});

fn name_of(option: &str) -> &str {
    option.split([' ', '=']).next().unwrap_or(option)
}

pub fn is_known(option: &str) -> bool {
    KNOWN.contains_key(name_of(option))
}

/// The known option that `option` is a slip for: in letter case, in its dashes, or in a few letters.
pub fn meant_by(option: &str) -> Option<String> {
    /// One slip is allowed for so many letters of a name.
    const LETTERS_PER_SLIP: usize = 7;
    let plain = |text: &str| {
        text.trim_start_matches('-')
            .to_ascii_lowercase()
            .replace('_', "-")
    };
    let (typed, value) = option.split_at(name_of(option).len());
    let typed = plain(typed);
    let near = KNOWN.iter().filter(|(known, name)| {
        known.trim_start_matches('-').len().abs_diff(typed.len()) <= name.len() / LETTERS_PER_SLIP
    });
    let slips = near.map(|(known, name)| {
        (
            strsim::damerau_levenshtein(&typed, &plain(known)),
            known,
            name,
        )
    });
    let (_, known, _) = slips
        .filter(|(slips, _, name)| *slips <= name.len() / LETTERS_PER_SLIP)
        .min()?;
    Some([known, value].concat())
}
