//! The configuration, and what it means for a job.

use crate::devices::NewGpu;
use crate::{Job, Step, Tool, Triple};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Config {
    /// They go before the flags of every command.
    pub flags: Vec<String>,
    pub gpus: Vec<NewGpu>,
    pub implying_flags: Vec<ImplyingFlag>,
    pub expected_arguments: Vec<ExpectedArgument>,
}

/// A driver flag, and the words that each kind of backend must get for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ImplyingFlag {
    pub name: String,
    /// Inside ocloc's `-options`.
    pub gpu: Vec<String>,
    /// Inside opencl-aot's `--bo=`.
    pub cpu: Vec<String>,
    /// Among a JIT image's compile options.
    pub jit: Vec<String>,
}

/// An argument that the compiler rightly gives a tool by itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExpectedArgument {
    pub tool: Tool,
    /// If it ends in `=`, any value may follow in the same argument.
    pub name: String,
    /// How many arguments after it are its values.
    pub values: usize,
}

fn is_named(name: &str, arg: &str) -> bool {
    arg == name || (name.ends_with('=') && arg.starts_with(name))
}

impl ImplyingFlag {
    pub fn words(&self, triple: Triple) -> &[String] {
        match triple {
            Triple::Gpu => &self.gpu,
            Triple::Cpu => &self.cpu,
            _ if triple.is_jit() => &self.jit,
            _ => &[],
        }
    }
}

impl Config {
    pub const NONE: &Self = &Self {
        flags: Vec::new(),
        gpus: Vec::new(),
        implying_flags: Vec::new(),
        expected_arguments: Vec::new(),
    };

    pub fn implying_flag(&self, arg: &str) -> Option<&ImplyingFlag> {
        self.implying_flags
            .iter()
            .find(|it| is_named(&it.name, arg))
    }

    pub fn has_gpu(&self, name: &str) -> bool {
        self.gpus
            .iter()
            .flat_map(|gpu| &gpu.names)
            .any(|it| it == name)
    }

    /// Takes the expected arguments out of `job`. One that the user's `steps` mention stays, as it is
    /// then an option to follow.
    pub fn remove_expected(&self, job: &mut Job, steps: &[Step]) {
        for expected in &self.expected_arguments {
            // `llvm-foreach` has the command that it runs after `--`.
            let inner = job.value_after("--").map(Tool::of_program);
            if expected.tool != job.tool && Some(&expected.tool) != inner.as_ref() {
                continue;
            }
            let is_gap = |c: char| c.is_whitespace() || "\"',".contains(c);
            let mut words = steps.iter().flatten().flat_map(|arg| arg.split(is_gap));
            let is_its = |word: &str| {
                is_named(&expected.name, word) || word.ends_with(&format!("={}", expected.name))
            };
            if words.any(is_its) {
                continue;
            }
            while let Some(at) = job.args.iter().position(|it| is_named(&expected.name, it)) {
                let end = job.args.len().min(at + 1 + expected.values);
                job.args.drain(at..end);
            }
        }
    }
}
