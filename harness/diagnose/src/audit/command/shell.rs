//! Splitting a shell line into commands and words. Nothing is expanded, and nothing is run.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word<'a> {
    pub text: Cow<'a, str>,
    /// It holds `$NAME`, `$(…)`, `` `…` `` or `%NAME%`, so that the command got something else.
    pub unexpanded: bool,
    /// With its quotes, if it comes from a shell line.
    pub typed: Option<&'a str>,
}

impl<'a> Word<'a> {
    pub fn literal(text: impl Into<Cow<'a, str>>) -> Self {
        Self {
            text: text.into(),
            unexpanded: false,
            typed: None,
        }
    }
}

#[derive(Debug, Default)]
pub struct Line<'a> {
    /// The commands between `&&`, `;` and `|`, without their redirections.
    pub commands: Vec<Vec<Word<'a>>>,
    pub ends_in_open_quote: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shell {
    Posix,
    /// `cmd.exe`, with the C runtime's quoting.
    Windows,
}

impl Shell {
    /// The two differ where a backslash separates folders, so that is what tells them apart.
    pub fn of(line: &str) -> Self {
        static WINDOWS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?i-u)(?:^|[ "])[a-z]:\\|\\[\w.~+-]+\.(?:obj|lib|exe|dll|rsp|cpp|cxx|cc|o|dir)\b"#)
                .expect("the pattern is valid")
        });
        if line.contains('\\') && WINDOWS.is_match(line) {
            Self::Windows
        } else {
            Self::Posix
        }
    }
}

pub fn split(line: &str) -> Line<'_> {
    let (line, shell) = match inside_cmd(line) {
        Some(inner) => (inner, Shell::Windows),
        None => (line, Shell::of(line)),
    };
    Scanner {
        line,
        at: 0,
        shell,
        subshells: 0,
        open_quote: false,
    }
    .commands()
}

/// The script of `cmd.exe /C "…"`, whose inner quotes are not escaped.
fn inside_cmd(line: &str) -> Option<&str> {
    let (program, rest) = line.trim().split_once(' ')?;
    let name = crate::audit::paths::file_name(program);
    if !name.eq_ignore_ascii_case("cmd.exe") && !name.eq_ignore_ascii_case("cmd") {
        return None;
    }
    let script = crate::audit::paths::strip_prefix_ignoring_case(rest, "/C ")?;
    Some(match script.strip_prefix('"') {
        Some(quoted) => quoted.strip_suffix('"').unwrap_or(script),
        None => script,
    })
}

/// The bytes at which a word may end, or stop being a slice of its line.
const SPECIAL: [bool; 256] = {
    let mut table = [false; 256];
    let bytes = b" \t\n&|;<>)\"'\\$`%^";
    let mut index = 0;
    while index < bytes.len() {
        table[bytes[index] as usize] = true;
        index += 1;
    }
    table
};

struct Scanner<'a> {
    line: &'a str,
    at: usize,
    shell: Shell,
    subshells: usize,
    open_quote: bool,
}

impl<'a> Scanner<'a> {
    fn peek(&self) -> Option<u8> {
        self.line.as_bytes().get(self.at).copied()
    }

    fn skip_while(&mut self, skips: impl Fn(u8) -> bool) -> &'a str {
        let rest = &self.line[self.at..];
        let length = rest.bytes().position(|byte| !skips(byte));
        let skipped = &rest[..length.unwrap_or(rest.len())];
        self.at += skipped.len();
        skipped
    }

    fn ends_command(&self, byte: u8) -> bool {
        match byte {
            b'&' | b'|' | b'\n' => true,
            b';' => self.shell == Shell::Posix,
            b')' => self.subshells > 0,
            _ => false,
        }
    }

    fn ends_word(&self, byte: u8) -> bool {
        matches!(byte, b' ' | b'\t' | b'<' | b'>') || self.ends_command(byte)
    }

    fn commands(mut self) -> Line<'a> {
        let mut commands = Vec::new();
        let mut words = Vec::with_capacity(32);
        while let Some(byte) = self.peek() {
            match byte {
                b' ' | b'\t' => self.at += 1,
                b'#' if self.shell == Shell::Posix => break,
                b'(' if words.is_empty() => {
                    (self.at, self.subshells) = (self.at + 1, self.subshells + 1)
                }
                b'<' | b'>' => self.skip_redirection(),
                b'1' | b'2' if self.line[self.at + 1..].starts_with('>') => self.at += 1,
                _ if self.ends_command(byte) => {
                    self.subshells -= usize::from(byte == b')');
                    self.at += 1;
                    if !words.is_empty() {
                        commands.push(std::mem::take(&mut words));
                    }
                }
                _ => words.push(self.word()),
            }
        }
        if !words.is_empty() {
            commands.push(words);
        }
        Line {
            commands,
            ends_in_open_quote: self.open_quote,
        }
    }

    fn skip_redirection(&mut self) {
        self.skip_while(|byte| b"<>&".contains(&byte));
        self.skip_while(|byte| byte == b' ');
        self.word();
    }

    fn word(&mut self) -> Word<'a> {
        let from = self.at;
        let mut word = Word::literal(self.skip_while(|byte| !SPECIAL[usize::from(byte)]));
        let mut quote = None;
        while let Some(byte) = self.peek() {
            if quote.is_none() && self.ends_word(byte) {
                break;
            }
            let is_posix = self.shell == Shell::Posix;
            let start = self.at;
            self.at += 1;
            let text = match byte {
                _ if quote == Some(byte) => {
                    quote = None;
                    ""
                }
                _ if quote == Some(b'\'') => &self.line[start..self.at],
                b'"' | b'\'' if quote.is_none() && (is_posix || byte == b'"') => {
                    quote = Some(byte);
                    ""
                }
                b'\\' if is_posix => self.posix_escape(quote.is_some()),
                b'\\' => self.windows_backslashes(),
                b'^' if !is_posix && quote.is_none() => self.character(),
                b'$' | b'`' | b'%' => {
                    word.unexpanded |= self.skip_expansion(byte);
                    &self.line[start..self.at]
                }
                _ => &self.line[start..self.at],
            };
            let plain = self.skip_while(|byte| !SPECIAL[usize::from(byte)]);
            word.text.to_mut().extend([text, plain]);
        }
        self.open_quote |= quote.is_some();
        word.typed = Some(&self.line[from..self.at]).filter(|_| quote.is_none());
        word
    }

    fn character(&mut self) -> &'a str {
        let start = self.at;
        self.at += self.line[start..].chars().next().map_or(0, char::len_utf8);
        &self.line[start..self.at]
    }

    fn posix_escape(&mut self, in_quotes: bool) -> &'a str {
        if in_quotes && !matches!(self.peek(), Some(b'"' | b'\\' | b'$' | b'`')) {
            "\\"
        } else {
            self.character()
        }
    }

    /// Backslashes are literal, unless a quote follows: then they pair up, and an odd one escapes it.
    fn windows_backslashes(&mut self) -> &'a str {
        let start = self.at - 1;
        let count = 1 + self.skip_while(|byte| byte == b'\\').len();
        if self.peek() != Some(b'"') {
            return &self.line[start..self.at];
        }
        self.at += count % 2;
        &self.line[self.at - count.div_ceil(2)..self.at]
    }

    /// Moves past the rest of an expansion that `sign` began, and says whether it was one.
    fn skip_expansion(&mut self, sign: u8) -> bool {
        let is_name = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
        let closer = match (sign, self.peek()) {
            (b'%', Some(first)) if first.is_ascii_alphabetic() => {
                self.skip_while(is_name);
                return self.peek() == Some(b'%');
            }
            (b'`', _) => b'`',
            (b'$', Some(b'(')) => b')',
            (b'$', Some(b'{')) => b'}',
            (b'$', Some(first)) => return is_name(first) || b"@*".contains(&first),
            _ => return false,
        };
        self.skip_while(|byte| byte != closer);
        self.character();
        true
    }
}

#[cfg(test)]
mod tests {
    use fwdcheck_core::words;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use rstest::rstest;

    use super::*;

    fn texts(line: &str) -> Vec<Vec<String>> {
        let texts = |words: Vec<Word>| words.into_iter().map(|word| word.text.into()).collect();
        split(line).commands.into_iter().map(texts).collect()
    }

    #[rstest]
    #[case(": && cc a.o && :", &[&[":"][..], &["cc", "a.o"], &[":"]])]
    #[case("(cd x; cc a.o) 2>&1 | tee log # done", &[&["cd", "x"][..], &["cc", "a.o"], &["tee", "log"]])]
    #[case(r#"cc -Xs "-options '-DA -DB'" a\ b.o >out"#, &[&["cc", "-Xs", "-options '-DA -DB'", "a b.o"][..]])]
    #[case(r#"cmd.exe /C "cd . && C:\bin\icx.exe /Xs "-device pvc" d\a.obj""#, &[&["cd", "."][..], &[r"C:\bin\icx.exe", "/Xs", "-device pvc", r"d\a.obj"]])]
    #[case(r#"icx d\a.obj "-options \"-DA -DB\"" "x\\""#, &[&["icx", r"d\a.obj", r#"-options "-DA -DB""#, r"x\"][..]])]
    fn splits(#[case] line: &str, #[case] expected: &[&[&str]]) {
        assert_eq!(texts(line), expected);
    }

    #[rstest]
    #[case("$FLAGS", true)]
    #[case("\"${A} b\"", true)]
    #[case("$(pkg-config --libs x)", true)]
    #[case("`mpicxx -show`", true)]
    #[case("%FLAGS%", true)]
    #[case("'$FLAGS'", false)]
    #[case(r"\$ORIGIN", false)]
    #[case("100%", false)]
    fn marks_what_a_shell_would_expand(#[case] word: &str, #[case] expected: bool) {
        let line = split(word);
        let marks: Vec<_> = line.commands[0]
            .iter()
            .map(|word| word.unexpanded)
            .collect();
        assert_eq!(marks, [expected]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn reads_back_quoted_words(words in prop::collection::vec("[xé ,='\"\\\\$;&(#`]{1,6}", 1..5)) {
            prop_assert_eq!(texts(&words::join_shell(&words)), [words]);
        }

        #[test]
        fn survives_any_line(line in "(C:\\\\)?[xé2 '\"\\\\$;&(){}<>#`%^]{0,16}") {
            split(&line);
        }
    }
}
