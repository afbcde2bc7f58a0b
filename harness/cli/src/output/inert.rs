//! Text that GitHub Actions cannot take for a workflow command.
//!
//! Its runner obeys `::name::` at the start of a line, and `##[name]` anywhere. A backslash
//! breaks both: `:\:name::`, `##\[name]`.

use std::io::{self, Write};

pub struct Inert<W> {
    inner: W,
    is_on: bool,
    /// The line so far may be nothing but white space and one colon.
    is_at_start: bool,
    /// Within a colour code, which may yet be dropped.
    is_in_colour: bool,
    last_two: [u8; 2],
}

impl<W> Inert<W> {
    pub fn new(inner: W, is_on: bool) -> Self {
        Self {
            inner,
            is_on,
            is_at_start: true,
            is_in_colour: false,
            last_two: [0; 2],
        }
    }

    /// Whether `byte` would complete the start of a command.
    fn follow(&mut self, byte: u8) -> bool {
        if byte == 0x1b || (self.is_in_colour && (byte.is_ascii_digit() || b"[;m".contains(&byte)))
        {
            self.is_in_colour = byte != b'm';
            return false;
        }
        let completes = match (self.last_two, byte) {
            ([_, b':'], b':') => self.is_at_start,
            ([b'#', b'#'], b'[') => true,
            _ => false,
        };
        self.is_in_colour = false;
        self.is_at_start = matches!(byte, b'\n' | b'\r')
            || (self.is_at_start && !completes && (byte == b':' || !byte.is_ascii_graphic()));
        // A control character may be dropped too.
        if !byte.is_ascii_control() || byte.is_ascii_whitespace() {
            self.last_two = [self.last_two[1], byte];
        }
        completes
    }
}

impl<W: Write> Write for Inert<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !self.is_on {
            return self.inner.write(bytes);
        }
        let mut text = Vec::with_capacity(bytes.len());
        for &byte in bytes {
            text.extend(self.follow(byte).then_some(b'\\'));
            text.push(byte);
        }
        self.inner.write_all(&text)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("a\n  ::error::x", "a\n  :\\:error::x")]
    #[case("a\r\x1b[2m::error::x", "a\r\x1b[2m:\\:error::x")]
    #[case("a ##[error]x", "a ##\\[error]x")]
    #[case("std::x #[y]", "std::x #[y]")]
    fn breaks_commands_and_nothing_else(#[case] text: &str, #[case] expected: &str) {
        let mut out = Inert::new(Vec::new(), true);
        text.bytes()
            .for_each(|byte| out.write_all(&[byte]).unwrap());
        assert_eq!(out.inner, expected.as_bytes());
    }
}
