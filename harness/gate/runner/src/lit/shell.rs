//! The syntax of lit's own shell: words, pipes, redirections, `&&`, `||` and `;`.
//!
//! Like lit, it has no variables, sub-shells or loops, and it reads `not` and `env` itself.

use std::borrow::Cow;
use std::iter::Peekable;

/// One `RUN:` line. `P` is what a command runs: its words, or what a host made of them.
#[derive(Debug)]
pub struct List<P> {
    pub pipelines: Vec<(Connector, Vec<Command<P>>)>,
}

impl<P> List<P> {
    pub fn programs(&self) -> impl Iterator<Item = &P> {
        let commands = self.pipelines.iter().flat_map(|(_, commands)| commands);
        commands.map(|command| &command.program)
    }
}

/// When a pipeline runs, given the status so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Connector {
    Always,
    OnSuccess,
    OnFailure,
}

#[derive(Debug)]
pub struct Command<P> {
    pub program: P,
    pub frame: Frame,
}

/// What surrounds a program: `not`, `env` and redirections.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Frame {
    /// Outermost first.
    pub negations: Vec<Negation>,
    pub environment: Vec<EnvChange>,
    pub stdin: Option<String>,
    pub stdout: Sink,
    pub stderr: Sink,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Negation {
    Not,
    NotCrash,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EnvChange {
    Clear,
    Unset(String),
    Set(String, String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Sink {
    /// The next command of the pipeline.
    Pipe,
    /// Shown if the command fails.
    #[default]
    Log,
    File {
        path: String,
        append: bool,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Word {
    pub text: String,
    /// It has a `*` or `?` outside quotes.
    pub is_glob: bool,
}

#[derive(Debug)]
enum Token {
    Word(Word),
    Pipe,
    Connector(Connector),
    /// An operator, after the number of a stream if one is written.
    Redirect(Option<u8>, &'static str),
}

/// Parses a line, and has `program` say what each command's words stand for.
pub fn parse<P>(
    text: &str,
    mut program: impl FnMut(Vec<Word>, &Frame) -> Result<P, String>,
) -> Result<List<P>, String> {
    let mut tokens = tokenize(text)?.into_iter().peekable();
    let mut pipelines = Vec::new();
    let (mut connector, mut commands) = (Connector::Always, Vec::new());
    // A line that `%if` has emptied succeeds.
    while tokens.peek().is_some() {
        let (words, frame) = command(&mut tokens)?;
        let program = program(words, &frame)?;
        commands.push(Command { program, frame });
        let operator = tokens.next();
        if operator.is_some() && tokens.peek().is_none() {
            return Err("the line ends in an operator".to_owned());
        }
        if !matches!(operator, Some(Token::Pipe)) {
            pipelines.push((connector, std::mem::take(&mut commands)));
        }
        if let Some(Token::Connector(next)) = operator {
            connector = next;
        }
    }
    Ok(List { pipelines })
}

/// Splits text that holds only words.
pub fn words(text: &str) -> Result<Vec<String>, String> {
    let word = |token| match token {
        Token::Word(word) => Ok(word.text),
        _ => Err("put a value with `|`, `&`, `;`, `<` or `>` in quotes".to_owned()),
    };
    tokenize(text)?.into_iter().map(word).collect()
}

/// `text` as one word. lit's quoting is a POSIX shell's, but for what a backslash escapes.
pub fn quote(text: &str) -> Cow<'_, str> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_=,.:/+@%".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        Cow::Borrowed(text)
    } else if text.contains('\'') && !text.contains(['"', '\\', '$', '`']) {
        format!("\"{text}\"").into()
    } else {
        format!("'{}'", text.replace('\'', r#"'"'"'"#)).into()
    }
}

fn command(
    tokens: &mut Peekable<impl Iterator<Item = Token>>,
) -> Result<(Vec<Word>, Frame), String> {
    let mut words = Vec::with_capacity(16);
    let mut frame = Frame {
        stdout: Sink::Pipe,
        ..Frame::default()
    };
    let is_part = |token: &Token| matches!(token, Token::Word(_) | Token::Redirect(..));
    while let Some(token) = tokens.next_if(is_part) {
        match token {
            Token::Word(word) => words.push(word),
            Token::Redirect(stream, operator) => match tokens.next() {
                Some(Token::Word(target)) => frame.redirect(stream, operator, target.text)?,
                _ => return Err(format!("`{operator}` needs a file after it")),
            },
            Token::Pipe | Token::Connector(_) => {}
        }
    }
    let wrappers = frame.read_wrappers(&words);
    words.drain(..wrappers);
    if words.is_empty() {
        return Err("a command is missing".to_owned());
    }
    Ok((words, frame))
}

impl Frame {
    /// Whether it succeeds only if its program does not.
    pub fn expects_failure(&self) -> bool {
        self.negations.len() % 2 == 1
    }

    fn redirect(&mut self, stream: Option<u8>, operator: &str, to: String) -> Result<(), String> {
        let append = operator == ">>";
        let file = |path| Sink::File { path, append };
        match (stream, operator, to.as_str()) {
            (None | Some(0), "<", _) => self.stdin = Some(to),
            (None | Some(1), ">" | ">>", _) => self.stdout = file(to),
            (Some(2), ">" | ">>", _) => self.stderr = file(to),
            (Some(2), ">&", "1") => self.stderr = self.stdout.clone(),
            (None | Some(1), ">&", "2") => self.stdout = self.stderr.clone(),
            (None, ">&" | "&>", _) => (self.stdout, self.stderr) = (file(to.clone()), file(to)),
            _ => return Err(format!("this use of `{operator}` is not supported")),
        }
        Ok(())
    }

    /// Takes in the leading `not` and `env` commands, and gives their number of words.
    fn read_wrappers(&mut self, words: &[Word]) -> usize {
        let text = |index: usize| words.get(index).map_or("", |word| &word.text);
        let (mut index, mut in_env) = (0, false);
        loop {
            let mut change = |change| self.environment.push(change);
            match (text(index), text(index + 1)) {
                ("not", "--crash") => {
                    self.negations.push(Negation::NotCrash);
                    (index, in_env) = (index + 1, false);
                }
                ("not" | "!", _) => {
                    self.negations.push(Negation::Not);
                    in_env = false;
                }
                ("env", next) if !next.is_empty() => in_env = true,
                ("-i", _) if in_env => change(EnvChange::Clear),
                ("-u", name) if in_env && !name.is_empty() => {
                    change(EnvChange::Unset(name.to_owned()));
                    index += 1;
                }
                (word, _) => match word.split_once('=').filter(|_| in_env) {
                    Some((name, value)) => change(EnvChange::Set(name.into(), value.into())),
                    None => return index,
                },
            }
            index += 1;
        }
    }
}

fn tokenize(text: &str) -> Result<Vec<Token>, String> {
    let mut tokens = Vec::with_capacity(24);
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let (token, length) = match rest.as_bytes() {
            [b'&', b'&', ..] => (Token::Connector(Connector::OnSuccess), 2),
            [b'|', b'|', ..] => (Token::Connector(Connector::OnFailure), 2),
            [b';', ..] => (Token::Connector(Connector::Always), 1),
            [b'|', ..] => (Token::Pipe, 1),
            [b'&', b'>', ..] | [b'<' | b'>', ..] => redirect(None, rest),
            [b'&', ..] => return Err("`&` is not supported".to_owned()),
            [digit @ b'0'..=b'9', b'<' | b'>', ..] => redirect(Some(digit - b'0'), &rest[1..]),
            _ => word(rest)?,
        };
        tokens.push(token);
        rest = rest[length..].trim_start();
    }
    Ok(tokens)
}

fn redirect(stream: Option<u8>, text: &str) -> (Token, usize) {
    let mut operators = [">>", ">&", "&>", "<<", "<&", ">"].into_iter();
    let operator = operators.find(|it| text.starts_with(it)).unwrap_or("<");
    let length = operator.len() + usize::from(stream.is_some());
    (Token::Redirect(stream, operator), length)
}

/// The word that `text` starts with, and its length as written.
fn word(text: &str) -> Result<(Token, usize), String> {
    let mut word = Word::default();
    let mut rest = text;
    loop {
        let is_special = |byte: u8| {
            byte.is_ascii_whitespace()
                || matches!(
                    byte,
                    b'|' | b'&' | b';' | b'<' | b'>' | b'\'' | b'"' | b'\\' | b'*' | b'?'
                )
        };
        let (plain, after) = rest.split_at(rest.bytes().position(is_special).unwrap_or(rest.len()));
        word.text.push_str(plain);
        let mut chars = after.chars();
        match chars.next() {
            Some('\\') => word.text.extend(chars.next()),
            Some(sign @ ('*' | '?')) => {
                word.is_glob = true;
                word.text.push(sign);
            }
            Some(quote @ ('\'' | '"')) => loop {
                match chars.next() {
                    None => return Err(format!("a {quote} quote is never closed")),
                    Some(c) if c == quote => break,
                    Some('\\') if quote == '"' && chars.as_str().starts_with(['"', '\\', '$']) => {
                        word.text.extend(chars.next());
                    }
                    Some(c) => word.text.push(c),
                }
            },
            _ => return Ok((Token::Word(word), text.len() - after.len())),
        }
        rest = chars.as_str();
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(r#"-Xs "-options '-DA -DB'""#, &["-Xs", "-options '-DA -DB'"])]
    #[case(r#"a"b c"'d\' "\"\\\$\n" e\ f '' '|'"#, &[r"ab cd\", r#""\$\n"#, "e f", "", "|"])]
    fn splits_words_like_lit(#[case] text: &str, #[case] expected: &[&str]) {
        assert_eq!(words(text).unwrap(), expected);
    }

    #[test]
    fn reads_wrappers_and_redirections_in_order() {
        let list = parse("env -u A B=1 not cc 2>&1 x >f", |words, _| Ok(words.len())).unwrap();
        let command = &list.pipelines[0].1[0];
        let expected = Frame {
            negations: vec![Negation::Not],
            environment: vec![
                EnvChange::Unset("A".into()),
                EnvChange::Set("B".into(), "1".into()),
            ],
            stdin: None,
            stdout: Sink::File {
                path: "f".into(),
                append: false,
            },
            stderr: Sink::Pipe,
        };
        assert_eq!((command.program, &command.frame), (2, &expected));
    }

    #[rstest]
    #[case("a |", "ends in an operator")]
    #[case("| a", "command is missing")]
    #[case("not", "command is missing")]
    #[case("a 'b", "never closed")]
    #[case("a >", "needs a file")]
    #[case("a & b", "not supported")]
    fn refuses(#[case] text: &str, #[case] message: &str) {
        assert!(parse(text, |_, _| Ok(())).unwrap_err().contains(message));
    }
}
