//! What terminals, build tools and CI services put around a command.

use std::borrow::Cow;
use std::sync::LazyLock;

use fwdcheck_core::flags::InputKind;
use regex::Regex;

static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
    // Colours and cursor movements, titles and links, and Jenkins's hidden notes.
    Regex::new(
        r"\x1b\[8mha:[^\x1b]*|\x1b\[[0-9;?]*[A-Za-z]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b\(B",
    )
    .expect("the pattern is valid")
});

static TIME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\x{feff}?[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9:]{8}").expect("the pattern is valid")
});

static PREFIXES: LazyLock<Regex> = LazyLock::new(|| {
    let prefixes = [
        // A time stamp, before GitLab's stream.
        r"[0-9]{4}-[0-9]{2}-[0-9]{2}[T\ ][0-9:]{8}(?:[.,][0-9]+)?(?:Z|[+-][0-9:]{4,5})?:?(?:\ [0-9]{2}[OE][\ +]|[\ \t]|$)",
        r"[0-9]{2}:[0-9]{2}:[0-9]{2}(?:[.,][0-9]+)?(?:[\ \t]|$)",
        // Progress, Jenkins's time stamps, and tags such as `[build]`.
        r"\ *\[[^\]]{1,60}\](?:\ |$)",
        r"(?:\#\#)?\[(?:command|debug)\]",
        r"\#[0-9]+\ [0-9]+\.[0-9]+\ ",
        r"\ *[0-9]+>",
        r"libtool:\ (?:compile|link):\ ",
        // Prompts, and the echo of `set -x`.
        r"\ *(?:\++|[$>%])\ ",
        r"(?:\([0-9A-Za-z_.-]+\)\ )?[0-9A-Za-z_.-]+@[0-9A-Za-z_.-]+:[^\ $\#]*[$\#]\ ",
        r"(?:PS\ )?[A-Za-z]:\\(?:[^>/\x22]*[^>/\x22\ 12])?>\ ?",
        r"[/~][^\ ]*\ [$\#]\ ",
        r"\x{feff}",
    ];
    Regex::new(&format!("(?x)^(?:{})+", prefixes.join("|"))).expect("the pattern is valid")
});

pub fn without_escapes(line: &str) -> Cow<'_, str> {
    if line.contains('\x1b') {
        ESCAPES.replace_all(line, "")
    } else {
        Cow::Borrowed(line)
    }
}

/// The command after a `#`, if what follows that reads as one.
pub fn after_root_prompt(line: &str) -> Option<&str> {
    let command = line.strip_prefix("# ")?;
    let mut words = command
        .split(' ')
        .skip_while(|it| it.contains('=') && !it.starts_with('-'));
    let (first, second) = (words.next()?, words.next().unwrap_or_default());
    (first.starts_with("./")
        || matches!(first, "cd" | "ar")
        || second.starts_with('-')
        || InputKind::of(second) != InputKind::Unknown)
        .then_some(command)
}

/// In a script, and among commands that have no prompt, `#` starts a comment. `start` is the start of a log.
pub fn may_have_root_prompt(start: &str) -> bool {
    let is_bare_command = |line: &str| {
        line.contains(" -fsycl")
            && !line.contains(": ")
            && line.starts_with(|c: char| c.is_alphabetic() || c == '/')
    };
    !start.starts_with("#!") && !start.lines().any(is_bare_command)
}

pub fn without_prefixes(line: &str) -> &str {
    // `gh run view --log` has the job and the step before its time stamp.
    let is_time = |it: &&str| TIME.is_match(it);
    let line = line.splitn(3, '\t').nth(2).filter(is_time).unwrap_or(line);
    PREFIXES
        .find(line)
        .map_or(line, |prefix| &line[prefix.end()..])
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("")]
    #[case("[3/10] ")]
    #[case("[ 45% 3/10 0:01] ")]
    #[case("2026-01-05T10:11:12.1234567Z [3/10] ")]
    #[case("2026-01-05T10:11:12.1234567Z \x1b[36;1m")]
    #[case("2026-01-05T10:11:12.123456Z 01O \x1b[32;1m$ ")]
    #[case("2026-01-05T10:11:12.1234567Z ##[command]")]
    #[case("build (linux)\tRun cmake\t2026-01-05T10:11:12.1234567Z ")]
    #[case("[2026-01-05T10:11:12.123Z] + ")]
    #[case("10:11:12 ++ ")]
    #[case("#12 3.456 [build] ")]
    #[case("\x1b[K\x1b[1m")]
    #[case("(venv) me@box:~/b$ ")]
    #[case(r"PS C:\my build> ")]
    fn leaves_the_command(#[case] prefix: &str) {
        let line = format!("{prefix}cd b && icpx a.o\x1b[0m");
        assert_eq!(
            without_prefixes(&without_escapes(&line)),
            "cd b && icpx a.o"
        );
    }
}
