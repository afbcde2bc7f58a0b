//! One module per subcommand.

mod audit;
mod check;
mod completions;
mod diff;
mod driver;
mod explain;
mod export;
mod fidelity;
mod filecheck;
mod fuzz;
mod identify;
mod init;
mod inspect;
mod man;
mod merge;
mod ocloc;
mod post_link;
mod requirements;
mod run;
mod toolchains;
mod trace;
mod triage;
mod wrapper;

use crate::output::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    Run(run::Args),
    Trace(trace::Args),
    Check(check::Args),
    Diff(diff::Args),
    Fuzz(fuzz::Args),
    Audit(audit::Args),
    Inspect(inspect::Args),
    Triage(triage::Args),
    Merge(merge::Args),
    Explain(explain::Args),
    Export(export::Args),
    Init(init::Args),
    Requirements(requirements::Args),
    Fidelity(fidelity::Args),
    Identify(identify::Args),
    Toolchains(toolchains::Args),
    Ocloc(ocloc::Args),
    Filecheck(filecheck::Args),
    Driver(driver::Args),
    Wrapper(wrapper::Args),
    PostLink(post_link::Args),
    Completions(completions::Args),
    Man(man::Args),
}

impl Command {
    /// `whole` describes the program, for the commands that document it.
    pub fn run(self, whole: fn() -> clap::Command) -> anyhow::Result<Outcome> {
        match self {
            Self::Run(args) => run::run(args),
            Self::Trace(args) => trace::run(args),
            Self::Check(args) => check::run(args),
            Self::Diff(args) => diff::run(args),
            Self::Fuzz(args) => fuzz::run(args),
            Self::Audit(args) => audit::run(args),
            Self::Inspect(args) => inspect::run(args),
            Self::Triage(args) => triage::run(args),
            Self::Merge(args) => merge::run(args),
            Self::Explain(args) => explain::run(args),
            Self::Export(args) => export::run(args),
            Self::Init(args) => init::run(args),
            Self::Requirements(args) => requirements::run(args),
            Self::Fidelity(args) => fidelity::run(args),
            Self::Identify(args) => identify::run(args),
            Self::Toolchains(args) => toolchains::run(args),
            Self::Ocloc(args) => ocloc::run(args),
            Self::Filecheck(args) => filecheck::run(args),
            Self::Driver(args) => driver::run(args),
            Self::Wrapper(args) => wrapper::run(args),
            Self::PostLink(args) => post_link::run(args),
            Self::Completions(args) => completions::run(args, whole()),
            Self::Man(args) => man::run(args, whole()),
        }
    }
}
