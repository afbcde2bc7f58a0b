//! Version 1 knew some findings by their message. These are the words that it stored.

use super::{ANY_SUBJECT, Command, Entry, LAUNCH_FAILS};

pub fn migrated(entries: Vec<Entry>, command: Command) -> impl Iterator<Item = Entry> {
    entries.into_iter().flat_map(move |entry| match command {
        Command::Audit => vec![of_audit(&entry)],
        Command::Inspect => launch_failure(&entry).into_iter().chain([entry]).collect(),
        Command::Fuzz => vec![entry],
    })
}

/// A missing device was one entry, whether or not a JIT image made up for it.
fn launch_failure(entry: &Entry) -> Option<Entry> {
    let Entry { key, message, only } = entry;
    let fails = message.ends_with("no JIT image to fall back on")
        || message.contains("so it gives no ready code for");
    fails.then(|| Entry::new(&key.place, LAUNCH_FAILS, &key.subject, "").only_for(only))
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
