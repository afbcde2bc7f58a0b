//! A case that runs programs, as a plain lit test with its sources in it.

use std::io;

use fwdcheck_system::input;

use super::plan::{CaseCommand, CasePlan, SOURCE};
use crate::lit::writing::{comment, run_line, word};

impl CasePlan<'_> {
    /// What only fwdcheck prints of a compiler's command is left unchecked.
    pub fn to_lit_test(&self) -> io::Result<String> {
        let (mut sources, mut prefixes) = (Vec::<&str>::new(), Vec::new());
        let mut text = comment(&self.file.purpose) + "// RUN: rm -rf %t && mkdir -p %t && cd %t\n";
        for (_, commands) in self.lines.iter().flat_map(|(_, list)| &list.pipelines) {
            let mut words = Vec::from_iter(
                commands[0]
                    .frame
                    .expects_failure()
                    .then(|| "not".to_owned()),
            );
            match &commands[0].program {
                CaseCommand::Run {
                    name,
                    args,
                    on_cpu: true,
                } => words.extend([name].into_iter().chain(args).map(|it| word(it))),
                CaseCommand::Step(step) => {
                    let step = &self.scenario.steps[*step];
                    let files = step.invocation().map(|it| &it.files);
                    words.extend(files.map(|it| {
                        if it.compile_only {
                            "%clangxx"
                        } else {
                            "%clangxx -Wl,-rpath,%t"
                        }
                        .to_owned()
                    }));
                    for arg in step {
                        let Some(source) = files.and_then(|it| it.sources().find(|it| it == arg))
                        else {
                            words.push(word(arg));
                            continue;
                        };
                        sources.extend((!sources.contains(&source)).then_some(source));
                        words.push(format!(
                            "-DSOURCE={} %s",
                            sources
                                .iter()
                                .position(|it| *it == source)
                                .unwrap_or_default()
                        ));
                    }
                }
                _ => continue,
            }
            if let [first, second] = &commands[..]
                && let (CaseCommand::Run { .. }, CaseCommand::FileCheck(_, Some(options))) =
                    (&first.program, &second.program)
            {
                words.push(format!(
                    "| FileCheck %s --check-prefixes={}",
                    options.check_prefixes.join(",")
                ));
                prefixes.extend(&options.check_prefixes);
            }
            text += &run_line(&words);
        }
        let checks = self
            .file
            .check_text
            .lines()
            .filter(|line| prefixes.iter().any(|it| line.starts_with(*it)));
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
            _ => input::read_text(&(self.setting.folder)()?.join(path)).map_err(io::Error::other),
        }
    }
}
