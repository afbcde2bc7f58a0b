//! Shortens a list of arguments to the part that matters.

use crate::{Hop, Waypoint};
use fwdcheck_core::words::Word;
use std::ops::Range;

use fwdcheck_core::words;

pub use crate::device::shortened;

/// Columns that a waypoint's text should fit in.
const WIDTH: usize = 76;
/// Past this many characters even the option itself is shortened.
const LONGEST: usize = 240;

/// A token as a shell would take it.
pub fn quoted(token: &str) -> String {
    words::quote_shell(&shortened(token, LONGEST)).into_owned()
}

/// Shows `lead`, the tokens of `option` and as many neighbours as fit.
pub fn excerpt(
    hop: Hop,
    label: &str,
    lead: &str,
    tokens: &[Word],
    option: Option<Range<usize>>,
) -> Waypoint {
    let focus = option.clone().unwrap_or(0..0);
    let shown = |token: &Word| quoted(token);
    let middle: Vec<_> = tokens[focus.clone()].iter().map(shown).collect();
    let middle = middle.join(" ");
    let mut room = WIDTH.saturating_sub(lead.len() + middle.len() + 4);
    let (mut start, mut end) = (focus.start, focus.end);
    let mut fits = |token: Option<&Word>| {
        let left = token.and_then(|token| room.checked_sub(shown(token).len() + 1));
        room = left.unwrap_or(room);
        left.is_some()
    };
    loop {
        let (before, after) = (fits(tokens[..start].last()), fits(tokens.get(end)));
        (start, end) = (start - usize::from(before), end + usize::from(after));
        if !before && !after {
            break;
        }
    }
    // The excerpt starts and ends with whole options.
    while (1..focus.start).contains(&start) && is_value(tokens, start) {
        start += 1;
    }
    while end > focus.end.max(1) && end < tokens.len() && is_value(tokens, end) {
        end -= 1;
    }
    let mut text = [lead, if start > 0 { "… " } else { "" }].concat();
    for token in &tokens[start..focus.start] {
        text.extend([&shown(token), " "]);
    }
    let marked = text.len()..text.len() + middle.len();
    text.push_str(&middle);
    let more = (end < tokens.len()).then(|| "…".to_owned());
    for word in tokens[focus.end..end].iter().map(shown).chain(more) {
        text.extend([if text.len() == lead.len() { "" } else { " " }, &word]);
    }
    Waypoint {
        focus: option.and(Some(marked)),
        ..Waypoint::new(hop, label, text)
    }
}

fn is_value(tokens: &[Word], at: usize) -> bool {
    (1..=at.min(2)).any(|back| crate::gpu::arity(&tokens[at - back]) >= back)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_is_shown_around_its_focus() {
        let tokens: Vec<_> = (100..200).map(|n| format!("-DOPTION_{n}").into()).collect();
        let Waypoint { text, focus, .. } = excerpt(Hop::Flag, "", "", &tokens, Some(50..51));
        assert_eq!(
            text,
            "… -DOPTION_148 -DOPTION_149 -DOPTION_150 -DOPTION_151 -DOPTION_152 …"
        );
        assert_eq!(&text[focus.unwrap()], "-DOPTION_150");
    }
}
