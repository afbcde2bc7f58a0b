//! Integer expressions: `+` and `-` from left to right, parentheses, and calls such as `mul(N, 2)`.

use crate::format::Format;
use crate::problem::{Problem, Result, check_nesting, syntax, too_large};
use crate::text::{Cursor, show};
use crate::variables::{Declarations, Name, Values};

#[derive(Clone, Copy)]
enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Min,
    Max,
}

impl Operator {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "add" => Self::Add,
            "sub" => Self::Sub,
            "mul" => Self::Mul,
            "div" => Self::Div,
            "min" => Self::Min,
            "max" => Self::Max,
            _ => return None,
        })
    }

    fn apply(self, left: i128, right: i128) -> Result<i128> {
        let result = match self {
            Self::Add => left.checked_add(right),
            Self::Sub => left.checked_sub(right),
            Self::Mul => left.checked_mul(right),
            Self::Div if right == 0 => return Err(Problem::NoValue("division by zero".to_owned())),
            Self::Div => left.checked_div(right),
            Self::Min => Some(left.min(right)),
            Self::Max => Some(left.max(right)),
        };
        result.ok_or_else(too_large)
    }
}

/// A chain is a list, so that only parentheses make the tree deeper.
enum Term<'a> {
    Literal(i128),
    Variable(Name<'a>),
    Chain(Box<Term<'a>>, Vec<(Operator, Term<'a>)>),
}

impl<'a> Term<'a> {
    fn evaluate(&self, values: &Values<'a>) -> Result<i128> {
        match self {
            Self::Literal(value) => Ok(*value),
            Self::Variable(name) => values.number(*name),
            Self::Chain(first, others) => others
                .iter()
                .try_fold(first.evaluate(values)?, |left, (operator, right)| {
                    operator.apply(left, right.evaluate(values)?)
                }),
        }
    }
}

pub(crate) struct Expression<'a> {
    root: Term<'a>,
    /// Those of its variables: more than one only if they differ.
    pub(super) formats: Vec<Format>,
}

impl<'a> Expression<'a> {
    pub(super) fn parse(text: Cursor<'a>, declarations: &mut Declarations<'a>) -> Result<Self> {
        let mut parser = Parser {
            rest: text,
            declarations,
            formats: Vec::new(),
        };
        let root = parser.chain(0)?;
        if !parser.rest.is_empty() {
            return parser.expected("`+` or `-`");
        }
        Ok(Self {
            root,
            formats: parser.formats,
        })
    }

    /// Parses the older `[[@LINE]]`, `[[@LINE+1]]` or `[[@LINE-1]]`, which allows nothing else.
    pub(crate) fn parse_line_offset(text: &[u8]) -> Result<Self> {
        let shown = show(text);
        let malformed = || syntax(format!("`{shown}` is not `@LINE`, `@LINE+N` or `@LINE-N`"));
        let (operator, digits): (_, &[u8]) = match text.strip_prefix(b"@LINE") {
            Some([]) => (Operator::Add, b"0"),
            Some([b'+', digits @ ..]) => (Operator::Add, digits),
            Some([b'-', digits @ ..]) => (Operator::Sub, digits),
            _ => return malformed(),
        };
        let Some(offset) = show(digits).parse().ok().filter(|_| digits[0] != b'+') else {
            return malformed();
        };
        let line = Box::new(Term::Variable(Name::LINE));
        Ok(Self {
            root: Term::Chain(line, vec![(operator, Term::Literal(offset))]),
            formats: Vec::new(),
        })
    }

    pub(crate) fn evaluate(&self, values: &Values<'a>) -> Result<i128> {
        self.root.evaluate(values)
    }
}

struct Parser<'a, 'd> {
    rest: Cursor<'a>,
    declarations: &'d mut Declarations<'a>,
    formats: Vec<Format>,
}

impl<'a> Parser<'a, '_> {
    fn chain(&mut self, depth: usize) -> Result<Term<'a>> {
        check_nesting(depth)?;
        let first = self.operand(depth)?;
        let mut others = Vec::new();
        loop {
            let operator = if self.eat("+") {
                Operator::Add
            } else if self.eat("-") {
                Operator::Sub
            } else {
                return Ok(Term::Chain(Box::new(first), others));
            };
            others.push((operator, self.operand(depth)?));
        }
    }

    fn operand(&mut self, depth: usize) -> Result<Term<'a>> {
        if self.eat("(") {
            return self.chain_up_to(")", depth + 1);
        }
        let Some(name) = Name::take(&mut self.rest) else {
            return self.literal();
        };
        if self.eat("(") {
            return self.call(name, depth + 1);
        }
        let format = self.declarations.use_number(name)?;
        if self.formats.first() != Some(&format) {
            self.formats.push(format);
        }
        Ok(Term::Variable(name))
    }

    fn call(&mut self, function: Name<'a>, depth: usize) -> Result<Term<'a>> {
        let Some(operator) = Operator::named(&function.to_string()) else {
            return syntax(format!(
                "`{function}` is none of the functions add, sub, mul, div, min and max"
            ));
        };
        let left = self.chain_up_to(",", depth)?;
        let right = self.chain_up_to(")", depth)?;
        Ok(Term::Chain(Box::new(left), vec![(operator, right)]))
    }

    fn chain_up_to(&mut self, closer: &str, depth: usize) -> Result<Term<'a>> {
        let chain = self.chain(depth)?;
        if !self.eat(closer) {
            return self.expected(&format!("`{closer}`"));
        }
        Ok(chain)
    }

    fn literal(&mut self) -> Result<Term<'a>> {
        let sign = if self.rest.eat("-") { -1 } else { 1 };
        let (prefix, radix) = match self.rest.0 {
            [b'0', b'x' | b'X', ..] => (2, 16),
            [b'0', b'b' | b'B', ..] => (2, 2),
            [b'0', b'o', ..] => (2, 8),
            [b'0', b'0'..=b'9', ..] => (1, 8),
            _ => (0, 10),
        };
        self.rest.take(prefix);
        let digits = self
            .rest
            .take_while(|byte| char::from(byte).is_digit(radix));
        if digits.is_empty() {
            // LLVM reads a lone `0x` as zero, unless the expression ends there.
            self.rest.skip_blanks();
            if prefix > 0 && !self.rest.is_empty() {
                return Ok(Term::Literal(0));
            }
            return self.expected("a number or a variable");
        }
        let magnitude = i128::from_str_radix(&show(digits), radix).map_err(|_| too_large())?;
        Ok(Term::Literal(sign * magnitude))
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.skip_blanks();
        self.rest.eat(token)
    }

    fn expected<T>(&self, what: &str) -> Result<T> {
        syntax(match self.rest.0 {
            [] => format!("expected {what} at the end of the expression"),
            rest => format!("expected {what} at `{}`", show(rest)),
        })
    }
}
