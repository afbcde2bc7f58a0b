//! A finding, with the option's way as boxes and arrows.

use fwdcheck_rules::{Finding, Waypoint};
use maud::{Markup, html};

use super::{prose, whole_words};

pub fn finding(finding: &Finding) -> Markup {
    html! {
        p {
            span.badge.fail[finding.is_error()].xfail[!finding.is_error()] { (finding.rule) }
            " " (prose(&finding.message))
        }
        @if !finding.way.is_empty() {
            ol.way aria-label="The option's way, hop by hop" {
                @for hop in &finding.way {
                    li.bad[hop.first_bad] {
                        b { (hop.label) @if hop.first_bad { em { "first bad hop" } } }
                        code { (with_focus(hop)) }
                    }
                }
            }
        }
    }
}

fn with_focus(hop: &Waypoint) -> Markup {
    let text = &hop.text;
    let parts = hop.focus.clone().and_then(|focus| {
        Some((
            text.get(..focus.start)?,
            text.get(focus.clone())?,
            text.get(focus.end..)?,
        ))
    });
    match parts {
        Some((before, option, after)) => {
            html! { (whole_words(before)) mark { (whole_words(option)) } (whole_words(after)) }
        }
        None => whole_words(text),
    }
}
