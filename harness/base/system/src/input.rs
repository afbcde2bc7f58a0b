//! Reading users' files: one decoder and one size limit for all of them.

use std::io::{self, Read};
use std::path::Path;

use serde::de::DeserializeOwned;

/// The largest file that is read whole.
pub const MAX_FILE_BYTES: u64 = 64 << 20;

#[derive(Debug, thiserror::Error)]
pub enum InputError {
    #[error("cannot read {name}: {cause}")]
    Unreadable { name: String, cause: io::Error },
    #[error("{name} is larger than the limit of {} MiB", limit >> 20)]
    TooLarge { name: String, limit: u64 },
    #[error("{name}:{line}: not text in UTF-8, or in UTF-16 with a byte-order mark")]
    NotText { name: String, line: usize },
    #[error("{name}:{line}:{column}: {message}")]
    Json {
        name: String,
        line: usize,
        column: usize,
        message: String,
    },
    #[error("{name} is empty: it should hold one JSON object a line")]
    Empty { name: String },
    #[error(
        "{name}:{line}: a JSON array, where there should be one JSON object a line, as `jq -c '.[]'` writes"
    )]
    Array { name: String, line: usize },
}

fn name_of(path: &Path) -> String {
    if path == Path::new("-") {
        "standard input".to_owned()
    } else {
        path.display().to_string()
    }
}

/// Reads at most `limit` bytes of a file, or of standard input for `-`.
pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>, InputError> {
    // Behind `take` there is no size hint, and a small file would cost many reads.
    let mut bytes = Vec::with_capacity(8 << 10);
    let read = if path == Path::new("-") {
        io::stdin().take(limit + 1).read_to_end(&mut bytes)
    } else {
        std::fs::File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
    };
    let name = || name_of(path);
    match read {
        Err(cause) => Err(InputError::Unreadable {
            name: name(),
            cause,
        }),
        Ok(size) if size as u64 > limit => Err(InputError::TooLarge {
            name: name(),
            limit,
        }),
        Ok(_) => Ok(bytes),
    }
}

/// Reads a text file, or standard input for `-`, without its byte-order mark.
pub fn read_text(path: &Path) -> Result<String, InputError> {
    let bytes = read_bytes(path, MAX_FILE_BYTES)?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    let replaced = malformed.then(|| text.find(char::REPLACEMENT_CHARACTER));
    match replaced.flatten().or_else(|| text.find('\0')) {
        Some(offset) => Err(InputError::NotText {
            name: name_of(path),
            line: text[..offset].matches('\n').count() + 1,
        }),
        None => Ok(text.into_owned()),
    }
}

/// Reads a sequence of JSON objects, at least one, with any white space between them.
pub fn read_json_lines<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>, InputError> {
    let name = name_of(path);
    let text = read_text(path)?;
    if text.trim_start().starts_with('[') {
        let line = 1 + text
            .lines()
            .take_while(|line| line.trim().is_empty())
            .count();
        return Err(InputError::Array { name, line });
    }
    let values: Vec<T> = serde_json::Deserializer::from_str(&text)
        .into_iter()
        .collect::<Result<_, _>>()
        .map_err(|error| json_error(&name, &error))?;
    if values.is_empty() {
        return Err(InputError::Empty { name });
    }
    Ok(values)
}

/// A JSON error as `name:line:column: message`.
pub fn json_error(name: &str, error: &serde_json::Error) -> InputError {
    let text = error.to_string();
    let message = text
        .rsplit_once(" at line ")
        .map_or(&*text, |(message, _)| message);
    InputError::Json {
        name: name.to_owned(),
        line: error.line(),
        column: error.column(),
        message: if error.is_eof() {
            format!("the JSON is cut off ({message})")
        } else {
            message.to_owned()
        },
    }
}
