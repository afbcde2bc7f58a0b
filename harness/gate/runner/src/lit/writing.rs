//! Writing the lines of a lit test.

use super::shell::quote;

/// Past this width, a `RUN:` line is continued.
const WIDTH: usize = 100;

/// Text as one word of a `RUN:` line, in which nothing is substituted.
pub fn word(text: &str) -> String {
    // lit replaces `%(line)` before it reads `%%`, so an empty quotation has to split it.
    let quoted = match text.contains("%(") {
        true => Vec::from_iter(text.split_inclusive('%').map(quote)).join("''"),
        false => quote(text).into_owned(),
    };
    quoted.replace('%', "%%")
}

pub fn run_line(must_fail: bool, words: &[String]) -> String {
    let mut text = if must_fail { "// RUN: not" } else { "// RUN:" }.to_owned();
    let mut line_start = 0;
    for word in words {
        if text.len() - line_start + word.len() > WIDTH - 3 && text.len() - line_start > 20 {
            text.push_str(" \\\n");
            line_start = text.len();
            text.push_str("// RUN:  ");
        }
        text.extend([" ", word]);
    }
    text + "\n"
}

/// A comment paragraph in which neither lit nor FileCheck finds a directive.
pub fn comment(text: &str) -> String {
    let mut paragraph = "//".to_owned();
    let mut line_start = 0;
    for word in text.split_whitespace() {
        let has_capitals = word.matches(char::is_uppercase).count() > 1;
        let word = match has_capitals {
            true => word.replace(':', ";").replace("END.", "END"),
            false => word.to_owned(),
        };
        // A line that starts with capitals, or with `run`, could pass for a misspelt directive.
        let may_start = !has_capitals && !word.to_lowercase().starts_with("run");
        if paragraph.len() - line_start + word.len() > WIDTH && may_start {
            line_start = paragraph.len() + 1;
            paragraph.push_str("\n//");
        }
        paragraph.extend([" ", &word]);
    }
    paragraph + "\n//\n"
}
