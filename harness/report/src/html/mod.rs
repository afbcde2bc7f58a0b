//! Self-contained pages. All of the user's text goes through maud's escaping, and none into a script.

mod audit;
mod case;
mod finding;
mod inspect;
mod overview;
mod run;
mod status;

pub use audit::diagnosis_page;
pub use inspect::{comparison_page, inspection_page};
use maud::{DOCTYPE, Markup, PreEscaped, html};
pub use run::run_page;

use crate::text::{is_web_address, printable, spans};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

fn page(title: &str, subtitle: &str, holds: bool, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { "fwdcheck: " (title) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header.pass[holds].fail[!holds] {
                    h1 { (title) }
                    p { "fwdcheck · " (subtitle) }
                }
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
            input #filter type="search" placeholder=(placeholder) aria-label="Filter";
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
            pre { @for (index, line) in text.split('\n').enumerate() { @if index > 0 { "\n" } (whole_words(line)) } }
            button.copy type="button" { "Copy" }
        }
    }
}

/// One word that the filter matches whole: `topic:routing`.
fn tag(key: &str, value: impl ToString) -> String {
    let value = value.to_string().replace(char::is_whitespace, "_");
    format!("{key}:{value}")
}

/// A sentence whose backticks mark code.
fn prose(message: &str) -> Markup {
    html! {
        @for (text, is_code) in spans(message) {
            @if is_code { code { (text) } } @else { (text) }
        }
    }
}

/// Keeps a browser from breaking a line after an option's hyphen, where it would read as two words.
fn whole_words(line: &str) -> Markup {
    html! {
        @for (index, word) in line.split(' ').enumerate() {
            @if index > 0 { " " }
            @if word.contains('-') { span { (word) } } @else { (word) }
        }
    }
}

fn link(address: &str) -> Markup {
    html! {
        @if is_web_address(address) { a href=(address) { (address) } } @else { (address) }
    }
}
