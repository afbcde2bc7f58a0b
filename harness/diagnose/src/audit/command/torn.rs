//! A backend flag's value that has lost its quotes, and is several words.

use fwdcheck_core::flags::InputKind;
use fwdcheck_ocloc::{Ocloc, arity};
use fwdcheck_rules::Finding;
use fwdcheck_toolchain::advice::{self, QUOTES};

use super::shell::Word;

/// Makes one word of it again, where it is plain how far it goes. `value` is its first word, after `flag`.
pub fn rejoin(words: &mut Vec<Word>, flag: &str, value: &str) -> Option<Finding> {
    let start = 1 + words
        .windows(2)
        .position(|it| it[0].text == flag && it[1].text == value)?;
    let values_of = |word: &str| {
        arity(Ocloc::usual(), word).filter(|_| word.len() > "-o".len() && word != "-output")
    };
    let mut end = start;
    if value.starts_with(QUOTES) {
        end += 2 + words[start + 1..]
            .iter()
            .position(|it| it.text.ends_with(QUOTES))?;
    }
    while let Some(count) = words
        .get(end)
        .and_then(|it| values_of(&it.text))
        .filter(|_| !value.starts_with(QUOTES))
    {
        end += 1 + count;
    }
    let rest = words.get(start + 1..end).filter(|it| {
        !it.is_empty()
            && it
                .iter()
                .all(|it| !it.unexpanded && InputKind::of(&it.text) == InputKind::Unknown)
    })?;
    let rest = Vec::from_iter(rest.iter().map(|it| &*it.text)).join(" ");
    words.splice(
        start..end,
        [Word::literal(
            format!("{value} {rest}").trim_matches(QUOTES).to_owned(),
        )],
    );
    Some(advice::lost_quotes(flag, value, &rest))
}
