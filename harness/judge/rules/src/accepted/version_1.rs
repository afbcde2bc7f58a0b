//! Version 1 knew some findings by their message. These are the words that it stored.

use super::{ANY_SUBJECT, Command, Entry, LAUNCH_FAILS, NOT_JUDGED};
use fwdcheck_core::{Tool, file_name};

pub fn migrated(entries: Vec<Entry>, command: Command) -> impl Iterator<Item = Entry> {
    entries.into_iter().flat_map(move |entry| match command {
        Command::Audit => vec![of_audit(&entry)],
        Command::Inspect => launch_failure(&entry).into_iter().chain([entry]).collect(),
        Command::Fuzz => vec![of_lack(&entry).unwrap_or(entry)],
    })
}

/// A missing device was one entry, whether or not a JIT image made up for it.
fn launch_failure(entry: &Entry) -> Option<Entry> {
    let Entry { key, message, only } = entry;
    let fails = message.ends_with("no JIT image to fall back on")
        || message.contains("so it gives no ready code for");
    fails.then(|| Entry::new(&key.place, LAUNCH_FAILS, &key.subject, "").only_for(only))
}

fn of_lack(entry: &Entry) -> Option<Entry> {
    let words = Some(&entry.key.subject).filter(|_| entry.key.rule == NOT_JUDGED)?;
    let lacks = match words.strip_suffix(" is not installed") {
        Some(program) => file_name(program),
        None if words.contains(" does not have DPC++'s ") => words.split('`').nth(1)?,
        None if words.ends_with("not report the options of a JIT image") => Tool::JitImage.name(),
        None => return None,
    };
    Some(Entry::new("", NOT_JUDGED, lacks.trim_matches('`'), words))
}

fn of_audit(entry: &Entry) -> Entry {
    const WITH_OPTION: [&str; 8] = [
        "lost",
        "leaked",
        "split",
        "duplicated",
        "unknown-device",
        "unknown-target",
        "fused-flag",
        "lost-quotes",
    ];
    let (key, message) = (&entry.key, [&*entry.key.subject, &entry.message].concat());
    let quoted = message.split('`').skip(1).step_by(2);
    let name = key
        .rule
        .trim_end_matches(']')
        .rsplit('[')
        .next()
        .unwrap_or_default();
    let (subject, only): (String, Vec<&str>) = match name {
        "device-lost" | "device-gained" => (device_of(&message), Vec::new()),
        "option-lost" | "option-gained" | "reordered" => (device_of(&message), quoted.collect()),
        "unresolved" if message.ends_with("`, which could hold device code") => {
            let names = quoted.flat_map(|it| it.rsplit('/').next());
            (ANY_SUBJECT.to_owned(), names.collect())
        }
        _ if WITH_OPTION.contains(&name) => (ANY_SUBJECT.to_owned(), quoted.collect()),
        _ => (ANY_SUBJECT.to_owned(), Vec::new()),
    };
    Entry::new(&key.place, &key.rule, &subject, &message).only_for(only)
}

/// The message of a change starts with its device.
fn device_of(message: &str) -> String {
    let mut words = message.split(' ');
    match (words.next().unwrap_or_default(), words.next()) {
        ("the", Some("JIT")) => ANY_SUBJECT.to_owned(),
        ("the", Some("CPU")) => "spir64_x86_64".to_owned(),
        ("the", Some(triple)) => triple.to_owned(),
        (gpu, _) => gpu.trim_matches('`').to_ascii_lowercase(),
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("<install>/bin/llvm-link is not installed", "llvm-link")]
    #[case("`ar` is not installed", "ar")]
    #[case("clang 22 does not have DPC++'s `-fsycl-targets=`", "-fsycl-targets=")]
    #[case(
        "this clang-linker-wrapper does not report the options of a JIT image",
        "jit-image"
    )]
    #[case("cannot find libdevice for sm_50", "cannot find libdevice for sm_50")]
    fn a_lack_is_known_by_its_name_or_by_a_tools_words(
        #[case] stored: &str,
        #[case] subject: &str,
    ) {
        let stored = vec![Entry::new("", NOT_JUDGED, stored, "")];
        let subjects = migrated(stored, Command::Fuzz).map(|it| it.key.subject);
        assert_eq!(Vec::from_iter(subjects), [subject]);
    }
}
