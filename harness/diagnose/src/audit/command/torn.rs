//! A backend flag's value that has lost its quotes, and is several words.

use fwdcheck_core::flags::InputKind;
use fwdcheck_ocloc::{Ocloc, arity};
use fwdcheck_rules::Finding;
use fwdcheck_toolchain::advice::{self, QUOTES};

use super::shell::Word;

/// Makes one word of it again, where it is plain how far it goes. `value` is its first word, after `flag`.
pub fn rejoin(words: &mut Vec<Word>, flag: &str, value: &str) -> Option<Finding> {
    let is_start = |it: &[Word]| it[0].text == flag && it[1].text == value;
    let start = 1 + words.windows(2).position(is_start)?;
    let values_of = |word: &str| {
        arity(Ocloc::usual(), word).filter(|_| word.len() > "-o".len() && word != "-output")
    };
    let mut end = start;
    if value.starts_with(QUOTES) {
        let closes = |it: &Word| it.text.ends_with(QUOTES);
        end += 2 + words[start + 1..].iter().position(closes)?;
    } else {
        while let Some(count) = words.get(end).and_then(|it| values_of(&it.text)) {
            end += 1 + count;
        }
    }
    let is_plain = |it: &Word| !it.unexpanded && InputKind::of(&it.text) == InputKind::Unknown;
    let rest = words.get(start + 1..end)?;
    if rest.is_empty() || !rest.iter().all(is_plain) {
        return None;
    }
    let rest = Vec::from_iter(rest.iter().map(|it| &*it.text)).join(" ");
    let whole = format!("{value} {rest}").trim_matches(QUOTES).to_owned();
    words.splice(start..end, [Word::literal(whole)]);
    Some(advice::lost_quotes(flag, value, &rest))
}
