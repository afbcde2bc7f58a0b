//! Numbers as ocloc reads them: cut to their field, or thrown out by C++'s conversions.

use fwdcheck_core::devices::{IpVersion, PciId};

use crate::Refusal;

const STOI: Refusal = Refusal::NotANumber("stoi");
const STOUL: Refusal = Refusal::NotANumber("stoul");

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The version in `12.60.7`. Zero is ocloc's "unknown".
pub fn dotted_version(text: &str) -> Result<Option<IpVersion>, Refusal> {
    let mut numbers = [0; 3];
    let mut parts = text.splitn(3, '.');
    for number in &mut numbers {
        match parts.next() {
            Some(part) if !part.is_empty() && is_digits(part) => {
                *number = part.parse::<i32>().map_err(|_| STOI)?.cast_unsigned();
            }
            _ => return Ok(None),
        }
    }
    let [architecture, ocloc, revision] = numbers;
    Ok(Some(IpVersion::new(architecture, ocloc, revision)).filter(|ip| ip.bits() != 0))
}

/// The version in `12.60.7` or `51314695`. ocloc takes empty text for a number too.
pub fn any_version(text: &str) -> Result<Option<IpVersion>, Refusal> {
    if text.starts_with(|c: char| !c.is_ascii_digit()) {
        return Ok(None);
    } else if text.contains('.') {
        return dotted_version(text);
    }
    if !is_digits(text) {
        return Ok(None);
    }
    let bits = text.parse::<u64>().map_err(|_| STOUL)? as u32;
    Ok((bits != 0).then_some(IpVersion::from_bits(bits)))
}

/// The id in `0x0BD5`.
pub fn pci_id(text: &str) -> Result<Option<PciId>, Refusal> {
    match text.strip_prefix("0x") {
        Some(digits) if digits.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
            Ok(Some(PciId(integer(text)? as u16)))
        }
        _ => Ok(None),
    }
}

/// The decimal, octal or hexadecimal `int` that text starts with.
pub fn integer(text: &str) -> Result<i32, Refusal> {
    let (sign, digits) = split_sign(text);
    let magnitude = match digits.as_bytes() {
        [b'0', b'x' | b'X', first, ..] if first.is_ascii_hexdigit() => leading(&digits[2..], 16),
        [b'0', ..] => leading(digits, 8),
        _ => leading(digits, 10),
    };
    let value = sign * i128::from(magnitude.ok_or(STOI)?);
    i32::try_from(value).map_err(|_| STOI)
}

/// The decimal number that text starts with, cut to 32 bits.
pub fn unsigned(text: &str) -> Result<u32, Refusal> {
    let (sign, digits) = split_sign(text);
    Ok((sign * i128::from(leading(digits, 10).ok_or(STOUL)?)) as u32)
}

fn split_sign(text: &str) -> (i128, &str) {
    let text = text.trim_ascii_start();
    match text.strip_prefix('-') {
        Some(digits) => (-1, digits),
        None => (1, text.strip_prefix('+').unwrap_or(text)),
    }
}

fn leading(text: &str, radix: u32) -> Option<u64> {
    let digits = text.split(|c: char| !c.is_digit(radix)).next()?;
    u64::from_str_radix(digits, radix).ok()
}
