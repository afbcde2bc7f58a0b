//! The ocloc calls of the original flags on the old side: what a rewrite has to say again.

use fwdcheck_core::{Tool, Trace, words};
use fwdcheck_ocloc::Ocloc;

use crate::audit::flags::Flag;

pub struct GpuCall {
    /// The value of the last `-device`.
    pub device: String,
    pub options: Vec<OclocOption>,
}

/// One option of ocloc; or, of one that takes a list of build options, one of those.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct OclocOption {
    /// The name with its values, up to the list.
    pub head: Vec<String>,
    /// A build option with its values, such as `-Xfinalizer -enableBCR`.
    pub listed: Vec<String>,
}

impl OclocOption {
    fn new(head: &[String], listed: Vec<String>) -> Self {
        Self {
            head: head.to_vec(),
            listed,
        }
    }

    pub fn device(list: String) -> Self {
        Self::new(&["-device".to_owned(), list], Vec::new())
    }

    pub fn is(&self, name: &str) -> bool {
        self.head[0] == name
    }

    /// `-options …` as an option of `device` alone. ocloc has no such form for its other options.
    pub fn for_device(&self, device: &str) -> Self {
        let mut option = self.clone();
        if self.is("-options") {
            option.head = vec!["-device_options".to_owned(), device.to_owned()];
        }
        option
    }

    fn takes_as_value(&self, word: &str) -> bool {
        !word.starts_with('-') || self.listed == ["-Xfinalizer"]
    }
}

pub fn of(trace: &Trace) -> Vec<GpuCall> {
    let call = |args: &[String]| {
        let mut options = parse(args);
        let device = options
            .iter()
            .rfind(|it| it.is("-device"))?
            .head
            .get(1)?
            .clone();
        let plumbing = ["-output", "-file", "-output_no_suffix", "-spirv_input"];
        options.retain(|it| !it.is("-device") && !plumbing.contains(&&*it.head[0]));
        Some(GpuCall { device, options })
    };
    let jobs = trace.jobs_of(&Tool::Ocloc);
    jobs.filter_map(|job| call(&job.words())).collect()
}

/// The options that `flags` hand over.
pub fn options_of<'a>(flags: impl IntoIterator<Item = &'a Flag>) -> Vec<OclocOption> {
    parse(&Vec::from_iter(flags.into_iter().flat_map(Flag::tokens)))
}

fn parse(mut tokens: &[String]) -> Vec<OclocOption> {
    let mut options: Vec<OclocOption> = Vec::new();
    while let Some(name) = tokens.first() {
        let list_at = match name.as_str() {
            "-options" | "-internal_options" => Some(1),
            "-device_options" => Some(2),
            _ => None,
        };
        let Some(list_at) = list_at.filter(|at| *at < tokens.len()) else {
            let values = tokens[1..].iter().take_while(|it| !it.starts_with('-'));
            let (head, rest) = tokens.split_at(1 + values.count());
            options.push(OclocOption::new(head, Vec::new()));
            tokens = rest;
            continue;
        };
        let head = &tokens[..list_at];
        for word in words::split_spaces(&tokens[list_at]).map(str::to_owned) {
            match options.last_mut() {
                Some(last) if last.head == head && last.takes_as_value(&word) => {
                    last.listed.push(word)
                }
                _ => options.push(OclocOption::new(head, vec![word])),
            }
        }
        tokens = &tokens[list_at + 1..];
    }
    options
}

/// The value of a backend flag that hands over `options` with no space in any argument: ocloc
/// joins `-options -a -options -b` again.
pub fn value(options: &[OclocOption]) -> String {
    let mut tokens = Vec::new();
    for option in options {
        if option.listed.is_empty() {
            tokens.extend(&option.head);
        }
        for word in &option.listed {
            tokens.extend(option.head.iter().chain([word]));
        }
    }
    words::join_gnu(&tokens)
}

/// What the moves know of the original build on the old side.
pub struct Original<'a> {
    pub calls: Vec<GpuCall>,
    pub ocloc: &'a Ocloc,
}
