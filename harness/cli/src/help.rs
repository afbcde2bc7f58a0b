//! The program's own help, which lists the commands by job.

use std::fmt::Write;

use clap::Command;

const JOBS: [(&str, &[&str]); 6] = [
    (
        "Diagnose a build",
        &["audit", "inspect", "check", "diff", "trace", "explain"],
    ),
    (
        "Gate a compiler",
        &["run", "triage", "merge", "fuzz", "identify"],
    ),
    (
        "Write cases",
        &["init", "export", "filecheck", "requirements"],
    ),
    (
        "Examine the simulated tools",
        &["toolchains", "fidelity", "ocloc"],
    ),
    (
        "Run a simulated tool as if it were the real one",
        &["driver", "wrapper", "post-link"],
    ),
    ("Set up a shell", &["completions", "man"]),
];

/// clap has one heading for all subcommands, so the list goes into the template.
pub fn grouped(program: Command) -> Command {
    let styles = program.get_styles();
    let (header, literal) = (styles.get_header(), styles.get_literal());
    let mut list = String::new();
    for (job, names) in JOBS {
        let _ = writeln!(list, "{header}{job}:{header:#}");
        for command in names.iter().filter_map(|it| program.find_subcommand(it)) {
            let (name, about) = (command.get_name(), command.get_about().cloned());
            let _ = writeln!(
                list,
                "  {literal}{name:<13}{literal:#} {}",
                about.unwrap_or_default()
            );
        }
        list.push('\n');
    }
    let template = format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{list}{header}Options:{header:#}\n{{options}}{{after-help}}"
    );
    program.help_template(template)
}

#[cfg(test)]
mod tests {
    use clap::Subcommand;

    use super::*;

    #[test]
    fn each_command_has_one_job() {
        let program = crate::commands::Command::augment_subcommands(Command::new("fwdcheck"));
        let mut all: Vec<_> = program.get_subcommands().map(Command::get_name).collect();
        let mut listed = JOBS.map(|(_, names)| names).concat();
        all.sort_unstable();
        listed.sort_unstable();
        assert_eq!(listed, all);
    }
}
