//! What a GPU binary's `.ze_info` says of each kernel.
//!
//! It is YAML as IGC writes it, one key to a line, so each line is read by its indentation.

use std::io::{BufRead, BufReader, Read};

use fwdcheck_core::program::{Kernel, Resources};

use crate::error::{Error, Result};
use crate::window::Window;

const MAX_LINE: u64 = 16 << 20;
/// A small section needs no large buffer, and a library has thousands.
const MAX_BUFFER: u64 = 64 << 10;

#[derive(Default)]
pub struct Info {
    pub resources: Vec<Resources>,
    /// IGC has put a stub in their place.
    pub removed: Vec<Kernel>,
}

pub fn read(section: &Window) -> Result<Info> {
    let mut reader =
        BufReader::with_capacity(section.len().min(MAX_BUFFER) as usize, section.reader());
    let (mut info, mut line) = (Info::default(), Vec::new());
    let (mut is_in_kernels, mut is_in_scratch) = (false, false);
    while (&mut reader).take(MAX_LINE).read_until(b'\n', &mut line)? > 0 {
        if line.len() as u64 == MAX_LINE {
            return Err(Error::Limit("a line of .ze_info may have 16 MiB"));
        }
        if let Some(colon) = line.iter().position(|it| *it == b':') {
            let (key, value) = (&line[..colon], line[colon + 1..].trim_ascii());

            match (key, info.resources.last_mut()) {
                _ if !key.starts_with(b" ") => is_in_kernels = key == b"kernels",
                _ if !is_in_kernels => {}
                (b"  - name", _) => {
                    info.resources.push(Resources {
                        kernel: Kernel::new(unquoted(value).unwrap_or(value)),
                        registers: 0,
                        simd: 0,
                        spill_bytes: 0,
                    });
                }
                (b"      grf_count", Some(kernel)) => kernel.registers = number(value),
                (b"      simd_size", Some(kernel)) => kernel.simd = number(value),
                (b"      spill_size", Some(kernel)) => kernel.spill_bytes = number(value).into(),
                (b"      invalid_kernel", Some(kernel)) => info.removed.push(kernel.kernel.clone()),
                // Before `spill_size`, only the buffer for spills told.
                (b"        usage", _) => is_in_scratch = value == b"spill_fill_space",
                (b"        size", Some(kernel))
                    if std::mem::take(&mut is_in_scratch) && kernel.spill_bytes == 0 =>
                {
                    kernel.spill_bytes = number(value).into()
                }
                _ => {}
            }
        }
        line.clear();
    }
    Ok(info)
}

fn number(value: &[u8]) -> u32 {
    str::from_utf8(value).map_or(0, |it| it.parse().unwrap_or(0))
}

fn unquoted(value: &[u8]) -> Option<&[u8]> {
    value.strip_prefix(b"'")?.strip_suffix(b"'")
}
