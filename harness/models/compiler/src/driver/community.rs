//! What community clang's driver should do. It has one triple, and leaves all else to the linker.

use crate::driver::compile::{link_input, object_of};
use fwdcheck_core::address::GENERIC_ARCH;
use fwdcheck_core::devices::targets::Arch;
use fwdcheck_core::flags::{Carrier, Invocation, Meaning, Stop, Vocabulary};
use fwdcheck_core::words::{copy, glue};
use fwdcheck_core::{Job, TEMP_FILE, Tool, Triple};

use crate::driver::{DriverError, options};

pub(crate) fn jobs(line: &Invocation<'_>) -> Result<Vec<Job>, DriverError> {
    refuse(line)?;
    let (arches, files) = (arches(line)?, &line.files);
    let mut jobs = Vec::new();
    for source in files.sources() {
        let object = object_of(files, source);
        if line.offloads() && line.stop != Some(Stop::BeforeCode) {
            jobs.push(packager(&arches));
        }
        jobs.push(Job::new(
            Tool::Cc1,
            ["-cc1", "-o", &object, source].map(copy),
        ));
    }
    if !files.compile_only {
        jobs.push(wrapper(line, &arches));
    }
    Ok(jobs)
}

fn refuse(line: &Invocation<'_>) -> Result<(), DriverError> {
    if let Some(flag) = line.cut_off {
        return Err(DriverError::MissingValue(flag.gnu().into_owned()));
    }
    match line.unmodelled(Vocabulary::Community).next() {
        Some(flag) if flag.is_dpcpp_only() && !matches!(flag.meaning(), Meaning::Model(_)) => {
            Err(DriverError::UnknownArgument(flag.gnu().into_owned()))
        }
        Some(flag) => Err(DriverError::Unmodelled(flag.why_unmodelled())),
        None => options::check_files(line),
    }
}

/// By name, each once.
fn arches<'a>(line: &Invocation<'a>) -> Result<Vec<&'a str>, DriverError> {
    let mut names = Vec::new();
    for flag in &line.flags {
        match flag.meaning() {
            Meaning::AddArches => names.extend(flag.items()),
            Meaning::RemoveArches => {
                names.retain(|name| flag.items().all(|it| it != "all" && it != *name))
            }
            _ => {}
        }
    }
    let is_intels = |name: &&str| Arch::named(name).is_some_and(|it| it.triple().is_spir_aot());
    if let Some(name) = names.iter().find(|name| !is_intels(name)) {
        return Err(DriverError::Unmodelled(format!(
            "`--offload-arch={name}` names no device of Intel's"
        )));
    }
    names.sort_unstable();
    names.dedup();
    Ok(names)
}

fn packager(arches: &[&str]) -> Job {
    let image = |arch| {
        format!(
            "--image=file={TEMP_FILE},triple={},arch={arch},kind=sycl",
            Triple::Spirv.full_name()
        )
    };
    let mut job = Job::starting(Tool::Packager, ["-o", TEMP_FILE]);
    let generic = arches.is_empty().then_some(&GENERIC_ARCH);
    job.extend(arches.iter().chain(generic).map(image));
    job
}

fn wrapper(line: &Invocation<'_>, arches: &[&str]) -> Job {
    let triple = Triple::Spirv.full_name();
    let mut args: Vec<_> = arches
        .iter()
        .map(|arch| glue(["--should-extract=", arch]))
        .collect();
    for (switch, _) in line.switches() {
        args.push(glue(["--device-compiler=", triple, "=", switch.name()]));
    }
    let mut passed: Vec<_> = line
        .flags
        .iter()
        .filter_map(|it| it.for_sycl_linker())
        .collect();
    passed.sort_by_key(|it| it.carrier);
    for passed in passed {
        let address = match passed.addressee {
            Some(name)
                if Triple::parse(name).is_some() || passed.carrier != Carrier::ArchLinker =>
            {
                format!("{name}=")
            }
            Some(arch) => format!("{triple}/{arch}="),
            None => String::new(),
        };
        for arg in passed.args {
            args.push(glue(["--device-linker=", &address, arg]));
        }
    }
    let output = line.files.output.unwrap_or("a.out");
    args.extend(["--linker-path=ld", "-o", output].map(copy));
    args.extend(line.files.inputs.iter().map(link_input));
    Job::new(Tool::LinkerWrapper, args)
}
