//! Reading `fwdcheck.toml`.

use std::ops::Range;
use std::path::{Path, PathBuf};

use fwdcheck_system::input::{self, InputError};
use serde::Deserialize;
use toml::Spanned;

use crate::config::{Config, ExpectedArgument, ImplyingFlag};
use crate::devices::NewGpu;
use crate::devices::targets::INTEL_GPU_PREFIX;
use crate::{Tool, nearest, words};

pub const FILE_NAME: &str = "fwdcheck.toml";
const MAX_BYTES: usize = 1 << 20;

#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error("{}:{line}: {message}", path.display())]
    Mistake {
        path: PathBuf,
        line: usize,
        message: String,
    },
}

type Text = Spanned<String>;
type Mistake = (Range<usize>, String);

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct File {
    #[serde(default)]
    flags: Vec<Text>,
    #[serde(default)]
    gpu: Vec<GpuEntry>,
    #[serde(default)]
    implying_flag: Vec<FlagEntry>,
    #[serde(default)]
    expected_argument: Vec<ArgumentEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct GpuEntry {
    name: Text,
    ip: Text,
    #[serde(default)]
    aliases: Vec<Text>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FlagEntry {
    name: Text,
    #[serde(default)]
    gpu: String,
    #[serde(default)]
    cpu: String,
    #[serde(default)]
    jit: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ArgumentEntry {
    tool: Text,
    name: Text,
    #[serde(default)]
    values: u8,
}

impl Config {
    pub fn read(path: &Path) -> Result<Self, ConfigError> {
        let text = input::read_text(path)?;
        parse(&text).map_err(|(span, message)| ConfigError::Mistake {
            path: path.to_owned(),
            line: 1 + text
                .bytes()
                .take(span.start)
                .filter(|it| *it == b'\n')
                .count(),
            message,
        })
    }
}

fn parse(text: &str) -> Result<Config, Mistake> {
    if text.len() > MAX_BYTES {
        return Err((0..0, "the file may have 1 MiB".to_owned()));
    }
    let file: File = toml::from_str(text).map_err(|error| {
        (
            error.span().unwrap_or_default(),
            with_advice(error.message()),
        )
    })?;
    Ok(Config {
        flags: each(file.flags, one_argument)?,
        gpus: each(file.gpu, gpu)?,
        implying_flags: each(file.implying_flag, implying_flag)?,
        expected_arguments: each(file.expected_argument, expected_argument)?,
    })
}

fn each<T, U>(entries: Vec<T>, read: fn(T) -> Result<U, Mistake>) -> Result<Vec<U>, Mistake> {
    entries.into_iter().map(read).collect()
}

/// serde names the key that was typed, and then those that there are.
fn with_advice(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let key = quoted
        .next()
        .filter(|_| message.starts_with("unknown field"));
    match key.and_then(|typed| Some((typed, nearest(typed, quoted)?))) {
        Some((typed, known)) => format!("unknown key `{typed}`; did you mean `{known}`?"),
        None if message.contains("map, expected a sequence") => {
            "this kind of table needs two pairs of brackets, as in `[[gpu]]`".to_owned()
        }
        None if message.contains("expected a sequence") => {
            format!("{message}; write a list, as in `[\"-a\", \"-b\"]`")
        }
        None => message.replace("field", "key"),
    }
}

fn one_argument(text: Text) -> Result<String, Mistake> {
    match &words::split_gnu(text.get_ref())[..] {
        [] => Err((text.span(), "an argument is empty".to_owned())),
        // A backend's value is one argument with spaces, and the driver's flags are not.
        several @ [_, _, ..]
            if several
                .iter()
                .all(|it| it.starts_with("-f") || it.starts_with("--")) =>
        {
            let message =
                format!("each argument is an item of its own; did you mean `{several:?}`?");
            Err((text.span(), message))
        }
        _ => Ok(text.into_inner()),
    }
}

fn option_name(text: Text) -> Result<String, Mistake> {
    let message = match &words::split_gnu(text.get_ref())[..] {
        [name] if name.starts_with('-') && name.len() > 1 => return Ok(name.clone()),
        [name] => format!("a name starts with a dash; did you mean `-{name}`?"),
        [name, ..] => format!("a name is one word; did you mean `{name}`?"),
        [] => "the name is empty".to_owned(),
    };
    Err((text.span(), message))
}

fn gpu(entry: GpuEntry) -> Result<NewGpu, Mistake> {
    let name = |text: Text| {
        let name = text.get_ref().to_ascii_lowercase();
        let name = name.strip_prefix(INTEL_GPU_PREFIX).unwrap_or(&name);
        let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
        match name.starts_with(char::is_alphabetic) && name.chars().all(is_plain) {
            true => Ok(name.to_owned()),
            false => Err((
                text.span(),
                format!("`{name}` is no name such as `bmg_g21`; further names go into `aliases`"),
            )),
        }
    };
    let names = each(
        [entry.name].into_iter().chain(entry.aliases).collect(),
        name,
    )?;
    let ip = entry.ip.get_ref().replace('_', ".").parse().map_err(|_| {
        let message = format!(
            "`{}` is no IP version such as `20.1.0`; `ocloc ids {}` prints it",
            entry.ip.get_ref(),
            names[0]
        );
        (entry.ip.span(), message)
    })?;
    Ok(NewGpu { names, ip })
}

fn implying_flag(entry: FlagEntry) -> Result<ImplyingFlag, Mistake> {
    let words = |text: String| text.split_whitespace().map(str::to_owned).collect();
    Ok(ImplyingFlag {
        name: option_name(entry.name)?,
        gpu: words(entry.gpu),
        cpu: words(entry.cpu),
        jit: words(entry.jit),
    })
}

fn expected_argument(entry: ArgumentEntry) -> Result<ExpectedArgument, Mistake> {
    let typed = entry.tool.get_ref().to_ascii_lowercase();
    let tool = Tool::of_program(&typed);
    if let Tool::Other(_) = tool {
        let advice = nearest(&typed, Tool::names()).map_or_else(
            || format!("the tools are {}", Vec::from_iter(Tool::names()).join(", ")),
            |known| format!("did you mean `{known}`?"),
        );
        return Err((
            entry.tool.span(),
            format!("unknown tool `{typed}`; {advice}"),
        ));
    }
    Ok(ExpectedArgument {
        tool,
        name: option_name(entry.name)?,
        values: entry.values.into(),
    })
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("flag = []", "flag", "did you mean `flags`?")]
    #[case("flags = \"-g\"", "\"-g\"", "write a list")]
    #[case(
        "flags = [\"--no-offloadlib -fPIC\"]",
        "\"--no",
        "[\"--no-offloadlib\", \"-fPIC\"]"
    )]
    #[case("[gpu]\nname = \"a\"", "[gpu]", "two pairs of brackets")]
    #[case("[[gpus]]", "gpus", "did you mean `gpu`?")]
    #[case("[[gpu]]\nnmae = \"a\"", "nmae", "did you mean `name`?")]
    #[case("[[gpu]]\nname = \"a\"", "[[gpu]]", "missing key `ip`")]
    #[case("[[gpu]]\nname = \"a\"\nip = \"40.1\"", "\"40.1", "`ocloc ids a`")]
    #[case("[[gpu]]\nname = \"a,b\"\nip = \"40.1.0\"", "\"a,b", "`aliases`")]
    #[case("[[implying_flag]]", "implying_", "did you mean `implying-flag`?")]
    #[case(
        "[[implying-flag]]\nname = \"fnew\"",
        "\"fnew",
        "did you mean `-fnew`?"
    )]
    #[case(
        "[[expected-argument]]\ntool = \"oclok\"\nname = \"-a\"",
        "\"oclok",
        "did you mean `ocloc`?"
    )]
    #[case(
        "[[expected-argument]]\ntool = \"ocloc\"\nname = \"-a 1\"",
        "\"-a 1",
        "did you mean `-a`?"
    )]
    fn a_mistake_has_its_place_and_advice(
        #[case] text: &str,
        #[case] at: &str,
        #[case] advice: &str,
    ) {
        let (span, message) = parse(text).unwrap_err();
        assert!(text[span.start..].starts_with(at), "{span:?}: {message}");
        assert!(message.contains(advice), "{message}");
    }

    #[test]
    fn a_backends_value_is_one_flag() {
        let config = parse(r#"flags = ["-Xs", "-options -DA"]"#).unwrap();
        assert_eq!(config.flags, ["-Xs", "-options -DA"]);
    }
}
