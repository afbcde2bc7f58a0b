//! The cheapest compile that gives the next tool what it needs.
//!
//! Options travel past `cc1`, never through it. So it gets only the flags that say what kind of file
//! to make: it then needs none of the user's headers, writes nothing else, and seldom has to run twice.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::printed::Call;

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
    pub input: Option<&'a str>,
    pub output: &'a str,
}

impl<'a> Compile<'a> {
    /// Nothing for a job that makes no file.
    pub fn of(call: &'a Call) -> Option<Self> {
        let mut flags = Vec::new();
        let mut args = call.args.iter();
        while let Some(arg) = args.next() {
            if KEPT_WITH_VALUE.contains(&&**arg) {
                flags.extend([arg.clone(), args.next()?.clone()]);
            } else if KEPT.contains(&&**arg) || KEPT_PREFIXES.iter().any(|p| arg.starts_with(p)) {
                flags.push(arg.clone());
            }
        }
        let input = match &call.args[..] {
            [.., x, _language, input] if x == "-x" => Some(&**input),
            _ => None,
        };
        Some(Self {
            flags,
            input,
            output: call.output()?,
        })
    }

    /// Whether the flags alone decide the output: all sources are alike, and no image goes in.
    pub fn is_repeatable(&self) -> bool {
        let is_source = |language: &String| language == "c++" || language == "c";
        self.flags.last().is_some_and(is_source) && !self.flags.iter().any(|f| f.starts_with(EMBED))
    }
}

/// The outputs of repeatable compiles, by their flags.
#[derive(Debug, Default)]
pub struct Compiled(Mutex<HashMap<Vec<String>, Arc<[u8]>>>);

impl Compiled {
    pub fn get(&self, compile: &Compile<'_>) -> Option<Arc<[u8]>> {
        self.outputs().get(&compile.flags).cloned()
    }

    pub fn remember(&self, compile: Compile<'_>, output: Vec<u8>) {
        self.outputs().insert(compile.flags, output.into());
    }

    fn outputs(&self) -> MutexGuard<'_, HashMap<Vec<String>, Arc<[u8]>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
