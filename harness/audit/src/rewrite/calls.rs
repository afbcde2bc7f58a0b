//! The ocloc calls of the original flags on the old side: what a rewrite has to say again.

use fwdcheck_trace::{Tool, Trace, words};

/// One option of ocloc. Where its value is a list of options, it holds one word of it.
pub type Atom = Vec<String>;

pub struct Call {
    /// The value of the last `-device`.
    pub device: String,
    pub options: Vec<Atom>,
}

pub fn of(trace: &Trace) -> Vec<Call> {
    let call = |args: &[String]| {
        let (devices, options): (Vec<_>, Vec<_>) = atoms(args)
            .into_iter()
            .partition(|atom| atom[0] == "-device");
        let is_plumbing = |atom: &Atom| {
            matches!(
                &*atom[0],
                "-output" | "-file" | "-output_no_suffix" | "-spirv_input"
            )
        };
        Some(Call {
            device: devices.last()?.get(1)?.clone(),
            options: options
                .into_iter()
                .filter(|atom| !is_plumbing(atom))
                .collect(),
        })
    };
    trace
        .jobs_of(&Tool::Ocloc)
        .filter_map(|job| call(&job.args))
        .collect()
}

/// Splits `-options "-a -b"` into `-options -a` and `-options -b`, which ocloc joins again.
pub fn atoms(mut tokens: &[String]) -> Vec<Atom> {
    let mut atoms: Vec<Atom> = Vec::new();
    while let Some(name) = tokens.first() {
        let head = match name.as_str() {
            "-options" | "-internal_options" => 1,
            "-device_options" => 2,
            _ => 0,
        };
        match tokens.get(head).filter(|_| head > 0) {
            Some(list) => {
                let with_head = |word: &str| [&tokens[..head], &[word.to_owned()]].concat();
                atoms.extend(words::split_spaces(list).map(with_head));
                tokens = &tokens[head + 1..];
            }
            None => {
                let values = tokens[1..]
                    .iter()
                    .take_while(|token| !token.starts_with('-'))
                    .count();
                atoms.push(tokens[..=values].to_vec());
                tokens = &tokens[values + 1..];
            }
        }
    }
    atoms
}

/// The value of a backend flag that hands over `atoms`.
pub fn value(atoms: &[Atom]) -> String {
    words::join_gnu(&atoms.concat())
}

/// `-options WORD` as an option of `device` alone. ocloc has no such form for its other options.
pub fn for_device(atom: &Atom, device: &str) -> Atom {
    match &atom[..] {
        [name, word] if name == "-options" => vec![
            "-device_options".to_owned(),
            device.to_owned(),
            word.clone(),
        ],
        _ => atom.clone(),
    }
}
