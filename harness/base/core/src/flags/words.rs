//! Splitting text into arguments and back, one function per dialect.

use std::borrow::Cow;

/// An argument, which is copied only where it has to be.
pub type Word<'a> = Cow<'a, str>;

/// `text`, to keep.
#[inline]
pub fn copy(text: &str) -> Word<'static> {
    Cow::Owned(text.to_owned())
}

/// One word of several parts. Unlike `concat`, it is inlined, so that constant parts cost next to nothing.
#[inline(always)]
pub fn glue<const N: usize>(parts: [&str; N]) -> Word<'static> {
    let mut word = String::with_capacity(parts.iter().map(|it| it.len()).sum());
    for part in parts {
        word.push_str(part);
    }
    Cow::Owned(word)
}

/// Splits as LLVM's GNU tokenizer does, for response files and `-Xs` values.
///
/// Unlike a shell, a backslash also escapes inside single quotes, an open quote runs to the end,
/// and an empty word is dropped.
pub fn split_gnu(text: &str) -> Vec<String> {
    let words = gnu_words(text).filter(|word| !word.is_empty());
    words.map(Cow::into_owned).collect()
}

/// [`split_gnu`], without a copy of the words if nothing is quoted.
pub fn split_gnu_borrowed(text: &str) -> Vec<Word<'_>> {
    if text.is_empty() {
        return Vec::new();
    }
    let mut words = Vec::with_capacity(6);
    gnu_words(text)
        .filter(|word| !word.is_empty())
        .for_each(|word| words.push(word));
    words
}

/// Splits a line of `clang -###`, where `""` is an argument.
pub fn split_printed(line: &str) -> Vec<String> {
    gnu_words(line).map(Cow::into_owned).collect()
}

/// Splits by the rules of the Windows C runtime.
pub fn split_windows(text: &str) -> Vec<String> {
    winsplit::split(text)
}

/// Splits at spaces and nothing else, as the released linker wrappers do.
pub fn split_spaces(text: &str) -> impl Iterator<Item = &str> {
    items(text, b' ')
}

/// Removes one level of backslash escapes, and leaves quotes and spaces as they are.
pub fn unescape(text: &str) -> String {
    let mut chars = text.chars();
    let next = || match chars.next()? {
        '\\' => chars.next().or(Some('\\')),
        plain => Some(plain),
    };
    std::iter::from_fn(next).collect()
}

/// The inverse of [`split_gnu`]; quotes only the words that need it.
pub fn join_gnu<S: AsRef<str>>(words: &[S]) -> String {
    let mut text = String::with_capacity(words.iter().map(|it| it.as_ref().len() + 3).sum());
    for word in words.iter().map(AsRef::as_ref) {
        if !text.is_empty() {
            text.push(' ');
        }
        if word.bytes().any(is_special) {
            push_quoted(&mut text, word, [b'"', b'\\', b'\\']);
        } else {
            text.push_str(word);
        }
    }
    text
}

/// Appends `word` as `clang -###` prints it: always in double quotes.
pub fn push_printed(text: &mut String, word: &str) {
    push_quoted(text, word, *b"\"\\$");
}

fn push_quoted(text: &mut String, word: &str, [a, b, c]: [u8; 3]) {
    text.push('"');
    let mut done = 0;
    for at in memchr::memchr3_iter(a, b, c, word.as_bytes()) {
        text.extend([&word[done..at], "\\"]);
        done = at;
    }
    text.push_str(&word[done..]);
    text.push('"');
}

/// One word for a POSIX shell, quoted only if it has to be.
pub fn quote_shell(word: &str) -> Cow<'_, str> {
    // shlex would also quote `=` and `,`, which are harmless in an argument and in most flags here.
    let is_plain = |it: u8| {
        it.is_ascii_alphanumeric()
            || matches!(
                it,
                b'-' | b'_' | b'=' | b',' | b'.' | b':' | b'/' | b'+' | b'@' | b'%'
            )
    };
    if !word.is_empty() && word.bytes().all(is_plain) {
        return Cow::Borrowed(word);
    }
    shlex::Quoter::new()
        .allow_nul(true)
        .quote(word)
        .expect("NUL is the only thing that shlex refuses")
}

/// A line that a person can paste into a POSIX shell.
pub fn join_shell<S: AsRef<str>>(words: &[S]) -> String {
    Vec::from_iter(words.iter().map(|word| quote_shell(word.as_ref()))).join(" ")
}

fn is_gap(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

/// Whether the GNU tokenizer gives it a meaning.
fn is_special(byte: u8) -> bool {
    is_gap(byte) || matches!(byte, b'"' | b'\'' | b'\\')
}

/// The words of `text`, the empty `""` too. A word is copied only if it is made of several pieces.
fn gnu_words(text: &str) -> impl Iterator<Item = Word<'_>> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        at += bytes[at..].iter().position(|byte| !is_gap(*byte))?;
        let (mut word, mut piece, mut quote) = (Cow::Borrowed(""), at, None);
        loop {
            at += bytes[at..]
                .iter()
                .take_while(|it| !is_special(**it))
                .count();
            match bytes.get(at).copied() {
                Some(b'\\') if at + 1 < bytes.len() => {
                    word += &text[piece..at];
                    piece = at + 1;
                    at += 1;
                }
                Some(byte @ (b'"' | b'\'')) if quote.is_none_or(|open| open == byte) => {
                    word += &text[piece..at];
                    piece = at + 1;
                    quote = quote.xor(Some(byte));
                }
                Some(byte) if quote.is_some() || !is_gap(byte) => {}
                _ if word.is_empty() => return Some(text[piece..at].into()),
                _ => return Some(word + &text[piece..at]),
            }
            at += 1;
        }
    })
}

/// [`str::split_once`] at an ASCII sign, which on a short argument is several times as fast.
#[inline]
pub fn cut(text: &str, sign: u8) -> Option<(&str, &str)> {
    let at = memchr::memchr(sign, text.as_bytes())?;
    Some((text.get(..at)?, text.get(at + 1..)?))
}

/// [`str::split`], by [`cut`].
pub fn pieces(text: &str, sign: u8) -> impl Iterator<Item = &str> + Clone {
    let mut rest = Some(text);
    std::iter::from_fn(move || match cut(rest?, sign) {
        Some((piece, after)) => rest.replace(after).and(Some(piece)),
        None => rest.take(),
    })
}

/// The items of a list. clang and ocloc skip empty ones.
pub fn items(text: &str, sign: u8) -> impl Iterator<Item = &str> + Clone {
    pieces(text, sign).filter(|item| !item.is_empty())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("-options '-DA -DB'", &["-options", "-DA -DB"])]
    #[case("  a\r\n\tb ", &["a", "b"])]
    #[case(r#"-DX="a b"c"#, &["-DX=a bc"])]
    #[case(r"'a\'b' c\ d", &["a'b", "c d"])]
    #[case("a '' b", &["a", "b"])]
    #[case("a 'b c", &["a", "b c"])]
    #[case("# a\\", &["#", "a\\"])]
    fn splits_like_llvm(#[case] text: &str, #[case] expected: &[&str]) {
        assert_eq!(split_gnu(text), expected);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn every_quoting_round_trips(words in prop::collection::vec("[a ,='\"\\\\$;*\n]{1,6}", 0..5)) {
            prop_assert_eq!(&split_gnu(&join_gnu(&words)), &words);
            prop_assert_eq!(&shlex::split(&join_shell(&words)).unwrap(), &words);
            let mut printed = String::new();
            for word in &words {
                printed.push(' ');
                push_printed(&mut printed, word);
            }
            prop_assert_eq!(&split_printed(&printed), &words);
        }
    }
}
