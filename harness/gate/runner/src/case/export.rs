//! A case that runs programs, as a plain lit test with its sources in it.

use std::io;

use fwdcheck_core::Step;

use super::plan::{CaseCommand, CasePlan, SOURCE};
use crate::lit::shell::Command;
use crate::lit::writing::{comment, run_line, word};

impl CasePlan<'_> {
    /// What only fwdcheck prints of a compiler's command is left unchecked.
    pub fn to_lit_test(&self) -> io::Result<String> {
        let (mut sources, mut prefixes) = (Vec::<&str>::new(), Vec::new());
        let mut text = comment(&self.file.purpose) + "// RUN: rm -rf %t && mkdir -p %t && cd %t\n";
        for (_, commands) in self.lines.iter().flat_map(|(_, list)| &list.pipelines) {
            let Command { program, frame } = &commands[0];
            let mut words = match program {
                CaseCommand::Run { name, args, on_cpu } if *on_cpu => {
                    [name].into_iter().chain(args).map(|it| word(it)).collect()
                }
                CaseCommand::Step(step) => step_words(&self.scenario.steps[*step], &mut sources),
                _ => continue,
            };
            if let (CaseCommand::Run { .. }, [_, second]) = (program, &commands[..])
                && let CaseCommand::FileCheck(Some(check)) = &second.program
            {
                let own = &check.options.check_prefixes;
                words.push(format!("| FileCheck %s --check-prefixes={}", own.join(",")));
                prefixes.extend(own);
            }
            text += &run_line(frame.expects_failure(), &words);
        }
        let is_check = |line: &&str| prefixes.iter().any(|it| line.starts_with(*it));
        let checks = self.file.check_text.lines().filter(is_check);
        text.extend(checks.map(|it| format!("// {it}\n")));
        for (number, source) in sources.into_iter().enumerate() {
            text += &format!("\n#if SOURCE == {number}\n{}#endif\n", self.source(source)?);
        }
        Ok(text)
    }

    /// Of a program that is run. It lies beside the case.
    pub(super) fn source(&self, path: &str) -> io::Result<String> {
        match path {
            SOURCE => Ok("int main() {}\n".to_owned()),
            _ => self.setting.read(path),
        }
    }
}

/// The test itself stands for each source, by its number among `sources`.
fn step_words<'a>(step: &'a Step, sources: &mut Vec<&'a str>) -> Vec<String> {
    let Some(files) = step.invocation().map(|it| &it.files) else {
        return step.iter().map(|arg| word(arg)).collect();
    };
    let mut words = match files.compile_only {
        true => vec!["%clangxx".to_owned()],
        false => vec!["%clangxx -Wl,-rpath,%t".to_owned()],
    };
    for arg in step {
        if files.sources().any(|it| it == arg) {
            let number = sources.iter().take_while(|it| *it != arg).count();
            sources.extend((number == sources.len()).then_some(arg.as_str()));
            words.push(format!("-DSOURCE={number} %s"));
        } else {
            words.push(word(arg));
        }
    }
    words
}
