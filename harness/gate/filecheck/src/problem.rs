//! What can be wrong with a pattern, apart from not matching.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Problem {
    #[error("{0}")]
    Syntax(String),
    /// The one syntax error for which LLVM exits with 1.
    #[error("`]` without `[` in a `[[…]]` block")]
    StrayBracket,
    /// A variable or an expression has no value at the time of matching.
    #[error("{0}")]
    NoValue(String),
    #[error("{0}")]
    Limit(String),
}

pub(crate) type Result<T> = std::result::Result<T, Problem>;

impl Problem {
    pub(crate) fn exit_status(&self) -> u8 {
        match self {
            Self::StrayBracket | Self::NoValue(_) => 1,
            Self::Syntax(_) | Self::Limit(_) => 2,
        }
    }
}

pub(crate) fn syntax<T>(message: impl Into<String>) -> Result<T> {
    Err(Problem::Syntax(message.into()))
}

pub(crate) fn limit<T>(message: impl Into<String>) -> Result<T> {
    Err(Problem::Limit(message.into()))
}

/// How deep parentheses may nest, in a regex or an expression.
const MAX_NESTING: usize = 200;

pub(crate) fn check_nesting(depth: usize) -> Result<()> {
    if depth > MAX_NESTING {
        return limit(format!(
            "parentheses nest deeper than the limit of {MAX_NESTING}"
        ));
    }
    Ok(())
}

/// The work that one search may still do. It grows with the text, so only a pattern that explodes
/// runs out.
pub(crate) struct Fuel(usize);

impl Fuel {
    pub(crate) fn for_text(text: &[u8]) -> Self {
        Self(text.len().saturating_mul(32).saturating_add(20_000_000))
    }

    pub(crate) fn spend(&mut self, steps: usize) -> Result<()> {
        self.0 = self.0.checked_sub(steps).ok_or_else(|| {
            Problem::Limit("the pattern takes too long to match: simplify its repeats".to_owned())
        })?;
        Ok(())
    }
}

pub(crate) fn too_large() -> Problem {
    Problem::Limit("a number is beyond the limit of 128 bits".to_owned())
}
