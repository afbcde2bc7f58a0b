//! The files of an exported test, which all lie in its own folder.

use std::collections::{HashMap, HashSet};

use fwdcheck_core::flags::InputKind;
use fwdcheck_core::{Command, Scenario, Step, file_name};

/// Options that may have a file joined to them.
const JOINED: [&str; 8] = ["", "-o", "/Fo", "-Fo", "/Fo:", "/Fe", "-Fe", "/Fe:"];

/// What a step reads, and what it writes.
fn files_of(step: &Step) -> (Vec<String>, Vec<String>) {
    match step.in_gnu_spelling().command() {
        Command::Archiver(it) => (it.members.to_vec(), vec![it.archive.to_owned()]),
        Command::Compiler(it) => {
            let inputs = it.files.inputs.iter();
            let known = inputs.filter(|input| input.kind != InputKind::Unknown);
            let outputs = it.files.outputs().into_iter().map(String::from).collect();
            (known.map(|input| input.path.to_owned()).collect(), outputs)
        }
    }
}

/// The scenario with the steps that it takes for granted, and with plain names for its files, so
/// that the test touches none of the user's.
pub fn localized(scenario: &Scenario) -> Scenario {
    let mut steps = scenario.assumed_steps();
    steps.extend_from_slice(&scenario.steps);
    let mut names = HashMap::new();
    for step in &mut steps {
        let (inputs, outputs) = files_of(step);
        for path in inputs.into_iter().chain(outputs) {
            let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
            if !path.chars().all(is_plain) {
                let file = file_name(&path);
                let name = format!("{}-{}", names.len(), file.replace(|c| !is_plain(c), "_"));
                names.entry(path).or_insert(name);
            }
        }
        let renamed = |arg: &String| {
            let after =
                |option: &str| Some(option.to_owned() + names.get(arg.strip_prefix(option)?)?);
            JOINED.into_iter().find_map(after).unwrap_or(arg.clone())
        };
        *step = step.iter().map(renamed).collect();
    }
    Scenario::new(&scenario.id, steps)
}

/// The inputs that no earlier step writes, each once.
pub fn missing_inputs(scenario: &Scenario) -> Vec<String> {
    let (mut present, mut missing) = (HashSet::new(), Vec::new());
    for (inputs, outputs) in scenario.steps.iter().map(files_of) {
        missing.extend(inputs.into_iter().filter(|it| present.insert(it.clone())));
        present.extend(outputs);
    }
    missing
}

/// The program or library that a step links.
pub fn output_of(step: &Step) -> Option<String> {
    files_of(step).1.pop()
}
