//! The `fwdcheck` binary as users run it. One test program, so that it is linked once.

mod agreement;
mod architecture;
mod audit;
mod browser;
mod check;
mod diff;
mod explain;
mod fidelity;
mod filecheck;
mod flags;
mod fuzz;
mod gate;
mod gpus;
mod inspect;
mod lit;
mod manual;
mod ocloc;
mod outputs;
mod page;
mod real_compiler;
mod report;
mod requirements;
mod run;
mod shell;
mod tools;
mod trace;
mod unseen;

use assert_cmd::Command;

fn fwdcheck() -> Command {
    Command::new(env!("CARGO_BIN_EXE_fwdcheck"))
}

/// The objects of a `--format json` output.
fn json_lines(stdout: &[u8]) -> Vec<serde_json::Value> {
    serde_json::Deserializer::from_slice(stdout)
        .into_iter()
        .map(Result::unwrap)
        .collect()
}
