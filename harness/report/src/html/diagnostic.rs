//! A diagnostic, with the option's way as boxes and arrows.

use fwdcheck_rules::Waypoint;
use maud::{Markup, html};

use super::{prose, whole_words};
use crate::diagnostic::{Diagnostic, Level};
use crate::html::copyable;
use crate::text::spans;

pub fn tone(level: Level) -> &'static str {
    match level {
        Level::Error => "fail",
        Level::Warning => "xfail",
        Level::Note => "unsupported",
    }
}

/// `rest` ends the card.
pub fn card(it: &Diagnostic<'_>, rest: Markup) -> Markup {
    html! { div class={ "problem " (tone(it.level)) } { (diagnostic(it)) (rest) } }
}

pub fn diagnostic(it: &Diagnostic<'_>) -> Markup {
    html! {
        p { span class={ "badge " (tone(it.level)) } { (it.level.name()) ": " (it.kind) } " " (prose(&it.message)) }
        @for (place, flag) in &it.places {
            p.faint { "At " (place) @if !flag.is_empty() { ", " code { (whole_words(flag)) } } }
        }
        @if !it.way.is_empty() {
            ol.way aria-label="The option's way, hop by hop" {
                @for hop in it.way {
                    li.bad[hop.first_bad] {
                        b { (hop.label) @if hop.first_bad { em { "first bad hop" } } }
                        code { (with_focus(hop)) }
                    }
                }
            }
        }
        (remarks(&it.remarks()))
    }
}

/// The code in a fix can be copied.
pub fn remarks(all: &[(&str, &str)]) -> Markup {
    html! {
        @for (label, text) in all {
            p.remark { b { (label) } " " (prose(text)) }
            @for (code, _) in spans(text).into_iter().filter(|(_, is_code)| *is_code && *label == "fix") { (copyable(code)) }
        }
    }
}

fn with_focus(hop: &Waypoint) -> Markup {
    let text = &hop.text;
    let Some(focus) = hop
        .focus
        .clone()
        .filter(|it| text.get(it.clone()).is_some())
    else {
        return whole_words(text);
    };
    let (before, after) = (&text[..focus.start], &text[focus.end..]);
    html! { (whole_words(before)) mark { (whole_words(&text[focus])) } (whole_words(after)) }
}
