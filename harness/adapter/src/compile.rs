//! The cheapest compile that gives the next tool what it needs.
//!
//! Options travel past `cc1`, never through it. So it gets only the flags that say what kind of file
//! to make: it then needs none of the user's headers, writes nothing else, and seldom has to run twice.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::printed::PrintedCall;

const EMBED: &str = "-fembed-offload-object=";
const KEPT: &[&str] = &["-cc1", "-E", "-S", "-fsycl-is-device", "-fsycl-is-host"];
const KEPT_PREFIXES: &[&str] = &[
    "-emit-obj",
    "-emit-llvm",
    "-flto=",
    "-fsycl-is-native-cpu",
    EMBED,
];
const KEPT_WITH_VALUE: &[&str] = &["-triple", "-aux-triple", "-x"];

#[derive(Debug, PartialEq, Eq)]
pub struct Compile<'a> {
    pub flags: Vec<String>,
    /// The input, if it is an earlier job's output (`-save-temps`) and not a source.
    pub intermediate: Option<&'a str>,
    pub output: &'a str,
}

impl<'a> Compile<'a> {
    /// Nothing for a job that makes no file.
    pub fn of(call: &'a PrintedCall) -> Option<Self> {
        let mut flags = Vec::new();
        let mut args = call.args.iter();
        while let Some(arg) = args.next() {
            if KEPT_WITH_VALUE.contains(&&**arg) {
                flags.extend([arg.clone(), args.next()?.clone()]);
            } else if KEPT.contains(&&**arg) || KEPT_PREFIXES.iter().any(|p| arg.starts_with(p)) {
                flags.push(arg.clone());
            }
        }
        let intermediate = match &call.args[..] {
            [.., x, language, input] if x == "-x" && language == "ir" => Some(&**input),
            _ => None,
        };
        Some(Self {
            flags,
            intermediate,
            output: call.output()?,
        })
    }

    /// Whether the flags and the source alone decide the output.
    fn is_repeatable(&self) -> bool {
        self.intermediate.is_none() && !self.flags.iter().any(|flag| flag.starts_with(EMBED))
    }
}

/// By flags and source.
type Outputs = HashMap<(Vec<String>, String), Arc<[u8]>>;

/// The outputs of repeatable compiles.
#[derive(Debug, Default)]
pub struct Compiled(Mutex<Outputs>);

impl Compiled {
    pub fn get(&self, compile: &Compile<'_>, source: &str) -> Option<Arc<[u8]>> {
        let key = (compile.flags.clone(), source.to_owned());
        self.outputs().get(&key).cloned()
    }

    pub fn remember(&self, compile: Compile<'_>, source: String, output: Vec<u8>) {
        if compile.is_repeatable() {
            self.outputs()
                .insert((compile.flags, source), output.into());
        }
    }

    fn outputs(&self) -> MutexGuard<'_, Outputs> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
