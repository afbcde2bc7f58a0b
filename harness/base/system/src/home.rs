//! Keeping home folders out of files that are committed or shared.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// Anyone's, where systems usually put them: a log or a binary may come from another machine.
const USUAL_HOMES: &str = r"(?:/home|/Users|[A-Za-z]:[\\/]+Users)[\\/]+[\w.@+-]+";

static OWN: LazyLock<Option<String>> = LazyLock::new(|| {
    let home = std::env::var("HOME").ok()?;
    Some(home.trim_end_matches('/').to_owned()).filter(|it| it.starts_with('/'))
});

/// `text` with `$HOME` for each home folder, which a shell expands again.
pub fn hidden(text: &str) -> Cow<'_, str> {
    static HOMES: LazyLock<Regex> = LazyLock::new(|| homes(OWN.as_deref()));
    let mut signs = ["/home", "Users"].into_iter().chain(OWN.as_deref());
    match signs.any(|it| text.contains(it)) {
        true => replaced(&HOMES, text),
        false => Cow::Borrowed(text),
    }
}

/// What stands before and after this user's home folder in `word`.
pub fn around_own(word: &str) -> Option<(&str, &str)> {
    word.split_once(OWN.as_deref()?)
        .filter(|_| hidden(word) != word)
}

fn homes(own: Option<&str>) -> Regex {
    let own = own.map(regex::escape);
    let own = own.map(|it| format!(r"{it}\b|")).unwrap_or_default();
    // A path starts a word, or is joined to an option such as `-I`.
    let start = r"(?:^|[^\w./-])(?:-[A-Za-z]+|/[A-Z][a-z]?)?";
    Regex::new(&format!("({start})(?:{own}{USUAL_HOMES})")).expect("the folder is escaped")
}

fn replaced<'t>(homes: &Regex, text: &'t str) -> Cow<'t, str> {
    homes.replace_all(text, "${1}$$HOME")
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("/home/ann/p/app", "$HOME/p/app")]
    #[case("-I/Users/ann.b/x --at=/nfs/u/bob", "-I$HOME/x --at=$HOME")]
    #[case(r"<b>C:\Users\ann\p /IC:/Users/ann</b>", r"<b>$HOME\p /I$HOME</b>")]
    #[case("/nfs/u/bobby src/home/page.o", "/nfs/u/bobby src/home/page.o")]
    fn a_home_folder_is_hidden(#[case] text: &str, #[case] shared: &str) {
        assert_eq!(replaced(&homes(Some("/nfs/u/bob")), text), shared);
    }
}
