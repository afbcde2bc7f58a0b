//! `fwdcheck identify`.

use std::io::{self, Write};

use fwdcheck_core::Quirk;
use fwdcheck_fuzz::{Identity, Survey, identify, survey};
use fwdcheck_runner::{RunOptions, Runner, Suite};
use fwdcheck_toolchain::Toolchain;
use serde_json::json;

use super::fidelity::comparison::write_disagreements;
use super::fuzz::program_of;
use crate::options::ToolchainArgs;
use crate::output::{self, Format, Outcome};

/// Say what a compiler supports, which release and quirks it matches, and what fwdcheck.toml should add
#[derive(clap::Args)]
#[command(after_help = "\
Exits with 1 if no set of quirks explains every probe, and with 2 if the installation cannot run one.

Examples:
  fwdcheck identify --toolchain icpx
  fwdcheck identify --toolchain build/bin/clang++ --format json")]
pub struct Args {
    #[command(flatten)]
    toolchain: ToolchainArgs,

    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let toolchain = args.toolchain.start()?;
    // No built-in release is like community clang.
    let identity = toolchain
        .is_dpcpp()
        .then(|| identify(&toolchain))
        .transpose()?;
    let survey = survey(&toolchain)?;
    let suite = Suite::embedded(crate::suite::embedded(), &Default::default());
    let runner = Runner::new(&suite, &toolchain, RunOptions::default())?;
    let cases = suite.cases();
    let judging = cases.iter().filter(|case| runner.can_judge(case)).count();
    let mut out = output::stdout();
    match args.format {
        Format::Text => {
            writeln!(out, "# {}", toolchain.title())?;
            if let Some(survey) = &survey {
                write_support(&mut out, &toolchain, survey)?;
            }
            writeln!(out, "Cases that can judge it: {judging} of {}", cases.len())?;
            if let Some(identity) = &identity {
                write_identity(&mut out, &toolchain, identity)?;
            }
            match survey.as_ref().map(|it| it.lessons.as_str()) {
                Some("") => writeln!(out, "\nThere is nothing to add to fwdcheck.toml.")?,
                Some(lessons) => write!(
                    out,
                    "\nIf these are meant, add them to fwdcheck.toml:\n{lessons}"
                )?,
                None => {}
            }
        }
        Format::Json => {
            let mut record = match &identity {
                Some(identity) => json!({
                    "release": identity.model.release.name(),
                    "model": identity.model.name(),
                    "beyond": identity.beyond(),
                    "lacks": identity.lacks(),
                    "undetermined": identity.undetermined,
                    "score": identity.score,
                    "unexplained": identity.unexplained,
                }),
                None => json!({}),
            };
            record["toolchain"] = json!(toolchain.title());
            record["kind"] = json!(if toolchain.is_dpcpp() {
                "dpcpp"
            } else {
                "community"
            });
            record["cases"] = json!({ "judging": judging, "all": cases.len() });
            record["supports"] = json!(survey);
            output::write_json_line(&mut out, &record)?;
        }
    }
    out.flush()?;
    identity.iter().try_for_each(|it| it.gaps.ensure_none())?;
    survey.iter().try_for_each(|it| it.gaps.ensure_none())?;
    let is_explained = identity.is_none_or(|it| it.unexplained.is_empty() && it.score.equal > 0);
    Ok(Outcome::holds_if(
        is_explained && survey.is_none_or(|it| !it.models.is_empty()),
    ))
}

fn write_support(out: &mut impl Write, toolchain: &Toolchain, survey: &Survey) -> io::Result<()> {
    let listed = |items: Vec<&str>| {
        if items.is_empty() {
            "none".to_owned()
        } else {
            items.join(", ")
        }
    };
    let kind = if toolchain.is_dpcpp() {
        "DPC++"
    } else {
        "community clang"
    };
    writeln!(out, "Kind: {kind}")?;
    let models = listed(survey.models.iter().map(|it| it.name()).collect());
    writeln!(out, "Offload models: {models}")?;
    let gpus = listed(survey.gpus.iter().map(String::as_str).collect());
    writeln!(out, "GPUs that reach ocloc: {gpus}")?;
    let reaches = if survey.cpu { "yes" } else { "no" };
    writeln!(out, "A CPU reaches opencl-aot: {reaches}")?;
    if let Some(flags @ [_, ..]) = toolchain.real().map(|real| real.needed_flags()) {
        writeln!(out, "fwdcheck adds to every command: {}", flags.join(" "))?;
    }
    Ok(())
}

fn write_identity(
    out: &mut impl Write,
    toolchain: &Toolchain,
    identity: &Identity,
) -> io::Result<()> {
    let Identity { model, score, .. } = identity;
    if score.equal == 0 {
        return writeln!(out, "It answers no probe as any built-in toolchain does.");
    }
    let nearest = Toolchain::from(model.release).title();
    writeln!(out, "Nearest release: {nearest}")?;
    write_quirks(out, "Quirks that it has beyond those", &identity.beyond())?;
    write_quirks(out, "Quirks that it lacks", &identity.lacks())?;
    if !identity.undetermined.is_empty() {
        let names = Vec::from_iter(identity.undetermined.iter().map(|it| it.name())).join(", ");
        writeln!(out, "\nNo probe shows these on such a compiler: {names}")?;
    }
    if !identity.unexplained.is_empty() {
        writeln!(out, "\nNo quirk explains these:")?;
        write_disagreements(out, &identity.unexplained, &program_of(toolchain))?;
    }
    writeln!(
        out,
        "\n{} of {} probes equal on --toolchain {}",
        score.equal,
        score.compared,
        model.name()
    )
}

fn write_quirks(out: &mut impl Write, heading: &str, quirks: &[Quirk]) -> io::Result<()> {
    if !quirks.is_empty() {
        writeln!(out, "\n{heading}:")?;
    }
    quirks
        .iter()
        .try_for_each(|quirk| writeln!(out, "  {quirk}: {}", quirk.summary()))
}
