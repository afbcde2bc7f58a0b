//! Boolean conditions over features, as in `REQUIRES:` and `%if`.

use std::borrow::Cow;
use std::collections::BTreeSet;

use regex::Regex;

use super::MAX_NESTING;

/// The features that a strict file may name.
pub type Declared = BTreeSet<Cow<'static, str>>;

#[derive(Clone, Debug)]
pub enum Condition {
    True,
    Feature(String),
    /// A name with `{{regex}}` parts, which holds if it matches any feature.
    Pattern(Regex),
    Not(Box<Self>),
    All(Vec<Self>),
    Any(Vec<Self>),
}

impl Condition {
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut parser = Parser { rest: text };
        let condition = parser.any(0)?;
        match parser.rest.trim() {
            "" => Ok(condition),
            rest => Err(format!("expected `&&` or `||` before `{rest}`")),
        }
    }

    pub fn holds(&self, features: &[&str]) -> bool {
        match self {
            Self::True => true,
            Self::Feature(name) => features.contains(&name.as_str()),
            Self::Pattern(pattern) => features.iter().any(|name| pattern.is_match(name)),
            Self::Not(inner) => !inner.holds(features),
            Self::All(parts) => parts.iter().all(|part| part.holds(features)),
            Self::Any(parts) => parts.iter().any(|part| part.holds(features)),
        }
    }

    /// The names and patterns in it that match none of the `declared` features.
    pub fn undeclared(&self, declared: &Declared) -> Vec<&str> {
        match self {
            Self::Feature(name) if !declared.contains(name.as_str()) => vec![name],
            Self::Pattern(pattern) if !declared.iter().any(|name| pattern.is_match(name)) => {
                vec![pattern.as_str()]
            }
            Self::True | Self::Feature(_) | Self::Pattern(_) => Vec::new(),
            Self::Not(inner) => inner.undeclared(declared),
            Self::All(parts) | Self::Any(parts) => parts
                .iter()
                .flat_map(|part| part.undeclared(declared))
                .collect(),
        }
    }
}

struct Parser<'a> {
    rest: &'a str,
}

impl Parser<'_> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        let rest = self.rest.strip_prefix(token);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn any(&mut self, depth: usize) -> Result<Condition, String> {
        let mut parts = vec![self.all(depth)?];
        while self.eat("||") {
            parts.push(self.all(depth)?);
        }
        Ok(Condition::Any(parts))
    }

    fn all(&mut self, depth: usize) -> Result<Condition, String> {
        let mut parts = vec![self.operand(depth)?];
        while self.eat("&&") {
            parts.push(self.operand(depth)?);
        }
        Ok(Condition::All(parts))
    }

    fn operand(&mut self, depth: usize) -> Result<Condition, String> {
        if depth > MAX_NESTING {
            return Err(format!(
                "the condition is nested deeper than the limit of {MAX_NESTING}"
            ));
        }
        if self.eat("!") {
            return Ok(Condition::Not(Box::new(self.operand(depth + 1)?)));
        }
        if self.eat("(") {
            let inner = self.any(depth + 1)?;
            return match self.eat(")") {
                true => Ok(inner),
                false => Err("the condition lacks a `)`".to_owned()),
            };
        }
        self.name()
    }

    fn name(&mut self) -> Result<Condition, String> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-+=._".contains(c);
        let mut pattern = String::new();
        loop {
            let after = self.rest.trim_start_matches(is_plain);
            let plain = &self.rest[..self.rest.len() - after.len()];
            self.rest = after;
            let braced = after.strip_prefix("{{");
            if let Some((regex, rest)) = braced.and_then(|text| text.split_once("}}")) {
                pattern.extend([&regex::escape(plain), "(?:", regex, ")"]);
                self.rest = rest;
                continue;
            }
            return match plain {
                _ if !pattern.is_empty() => {
                    Regex::new(&format!("^{pattern}{}$", regex::escape(plain)))
                        .map(Condition::Pattern)
                        .map_err(|error| format!("bad pattern in the condition: {error}"))
                }
                "" if after.is_empty() => Err("the condition ends too early".to_owned()),
                "" => Err(format!("expected a feature at `{after}`")),
                "true" => Ok(Condition::True),
                _ => Ok(Condition::Feature(plain.to_owned())),
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("a", true)]
    #[case("!a || c", false)]
    #[case("c && a || true", true)]
    #[case("c && (a || true)", false)]
    #[case("!!a&&!c", true)]
    #[case("target={{x86.*}}-linux", true)]
    #[case("target={{x86}}", false)]
    fn evaluates_like_lit(#[case] text: &str, #[case] expected: bool) {
        let features = ["a", "target=x86_64-linux"];
        assert_eq!(Condition::parse(text).unwrap().holds(&features), expected);
    }

    #[rstest]
    #[case("a b", "expected `&&` or `||` before `b`")]
    #[case("(a", "lacks a `)`")]
    #[case("a &&", "ends too early")]
    #[case("{{(}}", "bad pattern")]
    #[case(&"(".repeat(100_000), "limit of 64")]
    fn refuses(#[case] text: &str, #[case] message: &str) {
        assert!(Condition::parse(text).unwrap_err().contains(message));
    }
}
