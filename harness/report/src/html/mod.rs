//! Self-contained pages. All of the user's text goes through maud's escaping, and none into a script.

mod audit;
mod case;
mod diagnostic;
mod gpu_grid;
mod inspect;
mod overview;
mod run;
mod status;

pub use audit::diagnosis_page;
pub use inspect::{comparison_page, inspection_page};
use maud::{DOCTYPE, Markup, PreEscaped, html};
pub use run::run_page;

use crate::text::{is_web_address, printable, spans};
use crate::{Answer, Standing};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

fn page(answer: &Answer, subtitle: &str, body: Markup) -> String {
    let tone = match answer.standing {
        Standing::Problem => "fail",
        Standing::NotJudged => "xfail",
        Standing::Sound => "pass",
    };
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { "fwdcheck: " (answer) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header class=(tone) { h1 { (prose(&answer.to_string())) } p { "fwdcheck · " (subtitle) } }
                main { (body) }
                script { (PreEscaped(include_str!("page.js"))) }
            }
        }
    };
    printable(&page.into_string())
}

/// The filter over the elements of class `item`. It comes first, for the sake of the Tab key.
///
/// It searches their text, and the `data-tags` of them or of their parts, which it counts as `noun`s.
fn filter_bar(noun: &str, placeholder: &str, shortcuts: Markup) -> Markup {
    html! {
        div #bar {
            input #filter type="search" placeholder=(placeholder) aria-label="Filter; Enter goes to the results" enterkeyhint="go";
            button type="button" data-filter="" { "all" }
            (shortcuts)
            output #shown data-noun=(noun) {}
        }
    }
}

fn item_list(heading: &str, items: Markup) -> Markup {
    html! {
        section #items tabindex="-1" {
            h2 { (heading) }
            p #hint.faint hidden {
                "Nothing matches every word. Try a part of an id, a flag, a rule or a cause, or click a count above."
            }
            (items)
        }
    }
}

/// Text to be run or pasted, whole and with a button that copies it.
fn copyable(text: &str) -> Markup {
    html! {
        div.copyable {
            pre { (whole_words(text)) }
            button.copy type="button" { "Copy" }
        }
    }
}

/// One word that the filter matches whole: `topic:routing`.
fn tag(key: &str, value: impl ToString) -> String {
    let value = value.to_string().replace(char::is_whitespace, "_");
    format!("{key}:{value}")
}

/// Typed into the filter, `word` stands for `tag`.
fn alias(word: &str, tag: &str) -> Markup {
    html! { data hidden value=(tag) { (word) } }
}

/// A sentence whose backticks mark code.
fn prose(message: &str) -> Markup {
    html! {
        @for (text, is_code) in spans(message) {
            @if is_code { code { (whole_words(text)) } } @else { (whole_words(text)) }
        }
    }
}

/// Keeps a browser from breaking a line after an option's hyphen, where it would read as two words.
fn whole_words(text: &str) -> Markup {
    html! {
        @for piece in text.split_inclusive([' ', '\n']) {
            @let word = piece.trim_end_matches([' ', '\n']);
            @if word.contains('-') { span.w { (word) } (&piece[word.len()..]) } @else { (piece) }
        }
    }
}

fn link(address: &str) -> Markup {
    html! {
        @if is_web_address(address) { a href=(address) { (address) } } @else { (address) }
    }
}
