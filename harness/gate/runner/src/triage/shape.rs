//! Arguments and messages without their particular values, triples and devices.

use std::borrow::Cow;
use std::iter::zip;

/// The shape of any temporary file.
pub const FILE: &str = "<file>";

/// `--gpu-tool-arg=-device pvc` is `--gpu-tool-arg=`, and `-DA=1` is `-D…`.
pub fn of_argument(arg: &str) -> String {
    let arg = arg.trim_start();
    if let Some(prefix) = ["-D", "-I", "-U"].iter().find(|it| arg.starts_with(**it)) {
        return format!("{prefix}…");
    }
    let library = arg.strip_prefix('<').filter(|it| it.starts_with("lib"));
    let arg = library.unwrap_or(arg);
    if arg.starts_with('<') {
        return FILE.to_owned();
    } else if arg.starts_with("libsycl-") {
        return arg.split('.').next().unwrap_or(arg).to_owned();
    }
    // An image's line has words such as `optLevel=2`.
    let is_key =
        |key: &str| !key.is_empty() && key.bytes().all(|it| it.is_ascii_alphabetic() || it == b'-');
    if !arg.starts_with('-')
        && arg != "compressed"
        && !arg.split_once('=').is_some_and(|(key, _)| is_key(key))
    {
        return "…".to_owned();
    }
    let word = arg.split(' ').next().unwrap_or(arg);
    clipped(word.split_inclusive('=').next().unwrap_or(word), 60).into_owned()
}

/// The first sentence, without what it quotes, counts or names after its last colon.
pub fn of_message(message: &str) -> String {
    let sentence = message.split(". ").next().unwrap_or(message);
    let sentence = match sentence.rsplit_once(": ") {
        Some((start, _)) if start.contains(' ') => start,
        _ => sentence,
    };
    let (mut words, mut is_quoted) = (Vec::new(), false);
    for word in sentence.split_whitespace() {
        is_quoted |= word.starts_with('\'');
        let is_particular = word.starts_with('-') || word.contains(|c: char| c.is_ascii_digit());
        let is_left_out = is_quoted || is_particular;
        words.push(if is_left_out { "…" } else { word });
        is_quoted &= !word.trim_end_matches([',', ';', ':']).ends_with('\'');
    }
    words.dedup();
    clipped(&words.join(" "), 100).into_owned()
}

/// The `key=value` fields of a packager's `--image=`, where a value may hold commas.
pub fn image_fields(image: &str) -> Vec<(&str, String)> {
    let is_key = |key: &str| key.bytes().all(|it| it.is_ascii_lowercase() || it == b'-');
    let mut fields: Vec<(&str, String)> = Vec::new();
    for piece in image.trim_start_matches("--image=").split(',') {
        match (piece.split_once('='), fields.last_mut()) {
            (Some((key, value)), _) if is_key(key) && !key.starts_with('-') => {
                fields.push((key, value.to_owned()));
            }
            (_, Some((_, value))) => value.extend([",", piece]),
            (_, None) => {}
        }
    }
    fields
}

/// Both, without most of what two long ones start and end with.
pub fn became(before: &str, after: &str) -> String {
    const CONTEXT: usize = 30;
    let [before, after] = [before, after].map(|it| Vec::from_iter(it.chars()));
    let is_same = |(a, b): &(&char, &char)| a == b;
    let start = zip(&before, &after).take_while(is_same).count();
    let ends = zip(before[start..].iter().rev(), after[start..].iter().rev());
    let end = ends.take_while(is_same).count();
    let [start, end] = [start, end].map(|it| if it > 2 * CONTEXT { it - CONTEXT } else { 0 });
    let dots = |cut: usize| if cut > 0 { "…" } else { "" };
    let shown = |text: &[char]| {
        let kept = String::from_iter(&text[start..text.len() - end]);
        let kept = clipped(&kept, 3 * CONTEXT);
        format!("`{}{kept}{}`", dots(start), dots(end))
    };
    format!("{} became {}", shown(&before), shown(&after))
}

/// At most `limit` characters and an ellipsis.
pub fn clipped(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}
