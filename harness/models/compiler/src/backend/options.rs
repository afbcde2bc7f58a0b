//! Backend options as units of a flag and its values, so that two steps' options can be merged.

use foldhash::HashMap;
use fwdcheck_core::words::{Word, split_spaces};

/// How many values follow a flag even if they start with a dash.
fn arity(flag: &str) -> usize {
    match flag {
        "-device_options" => 2,
        "-device" | "-options" | "-internal_options" | "-igc_opts" | "-Xfinalizer" | "-mllvm" => 1,
        _ => 0,
    }
}

/// Groups tokens into options: a flag, the values that it takes, and any bare words after them.
pub fn units<'t, 'a>(mut tokens: &'t [Word<'a>]) -> impl Iterator<Item = &'t [Word<'a>]> {
    std::iter::from_fn(move || {
        let taken = (1 + arity(tokens.first()?)).min(tokens.len());
        let bare = tokens[taken..]
            .iter()
            .take_while(|token| !token.trim_ascii_start().starts_with('-'))
            .count();
        tokens.split_off(..taken + bare)
    })
}

/// Splits at its spaces each token that is no option's value.
pub fn split_joined<'a>(tokens: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let (mut split, mut values_due) = (Vec::new(), 0_usize);
    for token in tokens {
        let is_whole = values_due > 0 || token.starts_with("--bo=");
        let pieces = if is_whole {
            vec![token]
        } else {
            split_spaces(token).collect()
        };
        for piece in pieces {
            values_due = values_due.checked_sub(1).unwrap_or_else(|| arity(piece));
            split.push(piece.to_owned());
        }
    }
    split
}

/// The value of the `-device` that ocloc goes by: the last.
pub fn last_device<'t>(tokens: &'t [Word<'_>]) -> Option<&'t str> {
    let device = units(tokens).filter(|unit| unit[0] == "-device").last()?;
    device.get(1).map(Word::as_ref)
}

/// What the image says beyond the link step: options that the link repeats are left out, and so is
/// the image's `-device` if the link has one.
pub fn not_restated<'a>(image: Vec<Word<'a>>, link: &[Word<'a>]) -> Vec<Word<'a>> {
    if image.is_empty() || link.is_empty() {
        return image;
    } else if image == link {
        return Vec::new();
    }
    let mut restated: HashMap<&[Word<'a>], usize> = HashMap::default();
    for unit in units(link) {
        *restated.entry(unit).or_default() += 1;
    }
    let link_names_device = last_device(link).is_some();
    let is_new = |unit: &&[Word<'a>]| match restated.get_mut::<[Word<'a>]>(unit) {
        Some(count @ 1..) => {
            *count -= 1;
            false
        }
        _ => !(link_names_device && unit[0] == "-device"),
    };
    units(&image).filter(is_new).flatten().cloned().collect()
}

#[cfg(test)]
mod tests {
    use fwdcheck_core::words::split_gnu_borrowed;
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("-options -DA", "-options -DA", "")]
    #[case("-options -DA -options -DB", "-options -DB", "-options -DA")]
    #[case("-DA -DA", "-DA", "-DA")]
    #[case("-options -DA", "-internal_options -DA", "-options -DA")]
    #[case("-device pvc -revision_id 3", "-device dg1", "-revision_id 3")]
    #[case("-device pvc", "-options -device", "-device pvc")]
    fn keeps_what_the_link_does_not_say(
        #[case] image: &str,
        #[case] link: &str,
        #[case] kept: &str,
    ) {
        assert_eq!(
            not_restated(split_gnu_borrowed(image), &split_gnu_borrowed(link)),
            split_gnu_borrowed(kept)
        );
    }
}
