//! A scenario as a test for upstream, with nothing but standard lit and FileCheck.

use std::collections::{BTreeMap, BTreeSet};

use fwdcheck_core::flags::InputKind;
use fwdcheck_core::{Arg, FailureKind, Job, OffloadModel, Scenario, Step, Tool, Trace, words};
use fwdcheck_ocloc::Ocloc;
use fwdcheck_toolchain::{Release, Toolchain, ToolchainError};

use super::{
    command, comment, expected, file_check, files, is_option_carrier, pattern, printed, run_line,
    word,
};

const PVC_DEFAULT: &str = "-ze-intel-enable-auto-large-GRF-mode";
/// The arguments of an ocloc call that say nothing of what a device gets.
const OCLOC_FRAME: [&str; 5] = [
    "-output",
    "-file",
    "-output_no_suffix",
    "-spirv_input",
    "-device",
];

/// Appends one line per call to `calls`: the tool, the last `-device`, and each argument in quotes.
const STAND_IN: [&str; 8] = [
    "#!/bin/sh",
    "for arg; do",
    "  case $last in -device) device=$arg ;; -output | -o) echo > \"$arg\" ;; esac",
    "  case $arg in -o=*) echo > \"${arg#-o=}\" ;; esac",
    "  last=$arg line=\"$line \\\"$arg\\\"\"",
    "done",
    "printf %s \"${0##*/}($device):$line\" | tr \"\\n\" \" \" >> \"${0%/*}/calls\"",
    "echo >> \"${0%/*}/calls\"",
];

const COMMUNITY_RUNTIME: &str = "
extern \"C\" __attribute__((weak)) void __sycl_register_lib() {}
extern \"C\" __attribute__((weak)) void __sycl_unregister_lib() {}
";

/// A `.cpp` file for `clang/test/Driver`. `purpose` is its opening comment.
pub fn lit_test(scenario: &Scenario, purpose: &str) -> Result<String, ToolchainError> {
    let scenario = super::shareable(&files::localized(scenario));
    let trace = expected(&scenario)?;
    let mut test = Test {
        text: comment(purpose),
        response_files: 0,
        synonyms: synonyms(&scenario, &trace)?,
    };
    let inputs = files::missing_inputs(&scenario);
    let is_refused = (trace.failure.as_ref()).is_some_and(|it| it.kind == FailureKind::Refused);
    match (&scenario.steps[..], &inputs[..]) {
        ([step], [source])
            if InputKind::of(source) == InputKind::Source
                && (is_refused || scenario.model() == OffloadModel::Old) =>
        {
            test.check_printed_jobs(step, source, &trace);
        }
        _ => test.check_real_calls(&scenario, &inputs, &trace),
    }
    Ok(test.text)
}

struct Test {
    text: String,
    response_files: usize,
    synonyms: Vec<(String, String)>,
}

/// Each `-device` of `trace` that the newest release spells otherwise, with that spelling: its old
/// model says `mtl_p` for `mtl_h`. Either is right.
fn synonyms(scenario: &Scenario, trace: &Trace) -> Result<Vec<(String, String)>, ToolchainError> {
    let released = Toolchain::from(Release::OneApi2025_3).trace(scenario)?;
    let devices = |trace: &Trace| -> Vec<String> {
        let device = |job: &Job| job.value_after("-device").map(str::to_owned);
        trace.jobs_of(&Tool::Ocloc).filter_map(device).collect()
    };
    let built = |name: &str| fwdcheck_ocloc::select_devices(Ocloc::usual(), name).ok();
    let (ours, mut theirs) = (devices(trace), devices(&released));
    theirs.retain(|name| !ours.contains(name) && built(name).is_some());
    let with_synonym = |name: String| {
        let synonym = theirs.iter().find(|other| built(other) == built(&name))?;
        Some((name, synonym.clone()))
    };
    Ok(ours.into_iter().filter_map(with_synonym).collect())
}

impl Test {
    fn run(&mut self, line: &str) {
        self.text += &format!("// RUN: {line}\n");
    }

    fn check(&mut self, directive: &str, pattern: &str) {
        let mut pattern = pattern.to_owned();
        for (name, synonym) in &self.synonyms {
            let either = format!("{{{{{name}|{synonym}}}}}");
            for (before, after) in [(r#""-device" ""#, "\""), ("ocloc(", ")")] {
                let framed = |device: &str| [before, device, after].concat();
                pattern = pattern.replace(&framed(name), &framed(&either));
            }
        }
        self.text += &format!("// {directive}: {pattern}\n");
    }

    /// A `RUN:` line cannot hold a line break, so such an argument goes into a response file.
    fn argument(&mut self, arg: &str) -> String {
        if !arg.contains(['\n', '\r']) {
            return word(arg);
        }
        self.response_files += 1;
        let file = format!("%t.{}.rsp", self.response_files);
        let content = words::join_gnu(&[arg]).replace('\\', r"\\");
        let content = content.replace('\n', r"\n").replace('\r', r"\r");
        self.run(&format!("printf %%b {} > {file}", word(&content)));
        format!("@{file}")
    }

    /// The old model's driver runs every backend itself, so `-###` shows all.
    fn check_printed_jobs(&mut self, step: &Step, source: &str, trace: &Trace) {
        let mut words = command(step, |arg| match arg == source {
            true => "%s".to_owned(),
            false => self.argument(arg),
        });
        words.extend(["-### 2>&1".to_owned(), file_check("CHECK")]);
        self.text += &(run_line(!trace.is_ok(), &words) + "//\n");
        if let Some(failure) = &trace.failure {
            return self.check("CHECK", &format!("error: {}", pattern(failure.reason())));
        }
        for pattern in trace.jobs.iter().filter_map(printed_job) {
            self.check("CHECK", &pattern);
        }
        self.check("CHECK-NOT", r#""-spirv_input""#);
    }

    /// `-###` hides the wrapper's calls, and `--dry-run` their argument boundaries. So the steps
    /// really run, with stand-ins for the backends.
    fn check_real_calls(&mut self, scenario: &Scenario, inputs: &[String], trace: &Trace) {
        self.text += "// UNSUPPORTED: system-windows\n//\n";
        self.text +=
            "// Stand-ins for the backends log each call, with the device that it builds.\n";
        self.run("rm -rf %t && mkdir -p %t && cd %t && touch calls");
        let is_community = super::is_community(scenario);
        let script = STAND_IN.map(|line| match is_community {
            true => line.replace("echo > \"$arg\"", "echo \"${0##*/}($device):\" > \"$arg\""),
            false => line.to_owned(),
        });
        let script = script.map(|line| format!(" \\\n// RUN:   {}", word(&line)));
        self.run(&format!("printf '%%s\\n'{} > ocloc", script.concat()));
        self.run("chmod +x ocloc && cp ocloc opencl-aot");
        if is_community {
            self.run("echo '/* The runtime is not needed. */' > libLLVMSYCL.so");
        }
        self.text += "// DEFINE: %{stand-ins} = sh -c 'PATH=\"$0:$PATH\" exec \"$@\"' %t\n//\n";
        for (number, input) in inputs.iter().enumerate() {
            self.run(&match InputKind::of(input) {
                InputKind::Archive => format!("ar rcs {input}"),
                InputKind::Object => format!("%clangxx -c -x c++ /dev/null -o {input}"),
                InputKind::SharedLibrary => format!("%clangxx -shared -x c++ /dev/null -o {input}"),
                _ => format!("sed s/NUMBER/{number}/ %s > {input}"),
            });
        }
        for (index, step) in scenario.steps.iter().enumerate() {
            let failure = trace.failure.as_ref().filter(|it| it.step == index);
            let mut words = command(step, |arg| self.argument(arg));
            if is_community && step.archive().is_none() {
                words.insert(1, "--no-offloadlib".to_owned());
            }
            words.insert(0, "%{stand-ins}".to_owned());
            if let Some(failure) = failure {
                words.extend(["2>&1".to_owned(), file_check("CHECK")]);
                self.text += &run_line(true, &words);
                self.check("CHECK", &pattern(failure.reason()));
                break;
            }
            self.text += &run_line(false, &words);
            match is_community {
                true => self.check_embedded_code(step, trace.jobs_at(index)),
                false => self.check_embedded_options(index, step, trace.jobs_at(index)),
            }
        }
        self.check_calls(trace);
        self.text += match is_community {
            true => COMMUNITY_RUNTIME,
            false => "\n__attribute__((sycl_device)) void exportedNUMBER() {}\n",
        };
        self.text += "__attribute__((weak)) int main() {}\n";
    }

    /// Community clang embeds a backend's output as it is, and there a stand-in's is its name.
    fn check_embedded_code(&mut self, step: &Step, jobs: &[Job]) {
        let is_plain = step.iter().all(|arg| arg != "--offload-compress");
        let Some(output) = files::output_of(step).filter(|_| is_plain) else {
            return;
        };
        for (name, _) in jobs.iter().filter_map(logged_call) {
            self.run(&format!("grep -q -F -e {} {output}", word(&name)));
        }
    }

    /// A JIT image's options stand in the linked file, each list as a string of its own.
    fn check_embedded_options(&mut self, index: usize, step: &Step, jobs: &[Job]) {
        let is_image = |job: &&Job| matches!(job.tool, Tool::JitImage | Tool::OffloadWrapper);
        let lists = jobs.iter().filter(is_image).flat_map(|job| {
            job.values("-compile-opts=")
                .chain(job.values("-link-opts="))
        });
        // A linker may merge equal strings.
        let lists: BTreeSet<_> = lists.filter(|list| !list.trim().is_empty()).collect();
        let Some(output) = files::output_of(step).filter(|_| !lists.is_empty()) else {
            return;
        };
        let prefix = format!("IMAGE{}", index + 1);
        self.run(&format!(r"tr '\0' '\n' < {output} {}", file_check(&prefix)));
        for list in lists {
            let whole = format!("{{{{^}}}}{}{{{{$}}}}", pattern(list.trim()));
            self.check(&format!("{prefix}-DAG"), &whole);
        }
    }

    /// Each call has its own options and none of another's. Their order and harmless repeats,
    /// which differ between sound compilers, are left open.
    fn check_calls(&mut self, trace: &Trace) {
        let mut calls: BTreeMap<String, (usize, Vec<String>)> = BTreeMap::new();
        for (name, options) in trace.jobs.iter().filter_map(logged_call) {
            let (count, all) = calls.entry(name).or_default();
            *count += 1;
            all.extend(options);
        }
        self.text += "//\n// There are these calls and no others.\n";
        self.run(
            "FileCheck %s --check-prefix=CALLS --allow-empty --implicit-check-not='):' < calls",
        );
        for (name, (count, _)) in &calls {
            (0..*count).for_each(|_| self.check("CALLS-DAG", &(pattern(name) + "{{.*}}")));
        }
        if calls.is_empty() {
            self.check("CALLS-NOT", "ocloc");
        }
        for (number, (name, (_, own))) in (1..).zip(&calls) {
            let others = calls.values().flat_map(|(_, options)| options.clone());
            let all = BTreeSet::from_iter(others.chain([pvc_default()]));
            let foreign = Vec::from_iter(all.into_iter().filter(|option| !own.contains(option)));
            let mut grep = format!("grep -F -e {}", word(name));
            for (device, synonym) in &self.synonyms {
                if *name == format!("ocloc({device}):") {
                    grep += &format!(" -e 'ocloc({synonym}):'");
                }
            }
            for (kind, suffix, options) in [("HAS", "DAG", own), ("LACKS", "NOT", &foreign)] {
                let prefix = format!("CALL{number}-{kind}");
                if !options.is_empty() {
                    self.text += "//\n";
                    self.run(&format!("{grep} calls {}", file_check(&prefix)));
                }
                for option in options {
                    self.check(&format!("{prefix}-{suffix}"), option);
                }
            }
        }
    }
}

/// The pattern for a job in the output of `-###`, if it decides what a device gets.
fn printed_job(job: &Job) -> Option<String> {
    let args = |args: &[Arg]| pattern(&printed(args));
    let after = |is_frame: fn(&str) -> bool| {
        let start = job.args.iter().rposition(|arg| is_frame(arg));
        let rest = &job.args[start.map_or(0, |start| start + 1)..];
        let gap = if rest.is_empty() { "" } else { " " };
        [gap, &args(rest), "{{$}}"].concat()
    };
    let any = "{{.*}}";
    Some(match job.tool {
        Tool::Ocloc => {
            let options = after(|arg| arg == "-spirv_input");
            format!(r#"ocloc{any} "-spirv_input"{options}"#)
        }
        Tool::OpenclAot => {
            let options = after(|arg| !is_option_carrier(arg));
            format!(r#"opencl-aot{any} "--device=cpu" "{{{{[^"]*}}}}"{options}"#)
        }
        Tool::OffloadWrapper if job.args.len() > 1 => {
            format!("clang-offload-wrapper{any} {}", args(&job.args))
        }
        Tool::LlvmSpirv => format!("llvm-spirv{any} {}", args(&job.args)),
        Tool::LlvmLink => {
            let library = job.args.iter().find(|it| it.ends_with("-bfloat16"))?;
            format!("llvm-link{any}{library}")
        }
        _ => return None,
    })
}

/// How the stand-in names a backend's call, and a pattern for each of its options.
fn logged_call(job: &Job) -> Option<(String, Vec<String>)> {
    let logged = |args: &[Arg]| {
        let quoted: Vec<_> = args.iter().map(|arg| format!("\"{arg}\"")).collect();
        pattern(&quoted.join(" ").replace('\n', " "))
    };
    let mut pairs = job.args.windows(2);
    let device = pairs.rfind(|pair| pair[0] == "-device");
    let device = device.map_or("", |pair| &pair[1]).replace('\n', " ");
    let options = match job.tool {
        Tool::Ocloc => fwdcheck_ocloc::group(Ocloc::usual(), &job.args)
            .filter(|option| !OCLOC_FRAME.contains(&option.name))
            .map(|option| match option.values {
                [_, flag] if flag == PVC_DEFAULT => pvc_default(),
                values => logged(&job.args[option.index..=option.index + values.len()]),
            })
            .collect(),
        Tool::OpenclAot => (job.args.chunks(1))
            .filter(|arg| is_option_carrier(&arg[0]))
            .map(logged)
            .collect(),
        _ => return None,
    };
    Some((format!("{}({device}):", job.tool), options))
}

/// Any spelling of the device will do.
fn pvc_default() -> String {
    format!(r#""-device_options" "{{{{[^"]*}}}}" "{PVC_DEFAULT}""#)
}
