//! The cheapest compile that gives the next tool what it needs.
//!
//! Options travel past `cc1`, never through it. So it gets only the flags that say what kind of file
//! to make: it then needs none of the user's headers, writes nothing else, and seldom has to run twice.

use std::collections::HashMap;
use std::sync::Mutex;

use super::embedding::Mould;
use super::lock::locked;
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

    /// The file of images that a host compile puts into its object.
    pub fn package(&self) -> Option<&str> {
        let mut packages = self.flags.iter().filter_map(|it| it.strip_prefix(EMBED));
        packages.next().filter(|_| packages.next().is_none())
    }

    /// Nothing unless the flags, the source and the package alone decide the output.
    pub fn key(&self, source: &str, package: Option<&[u8]>) -> Option<Key> {
        let embeds = |flag: &&String| flag.starts_with(EMBED);
        let is_known = package.is_some() || !self.flags.iter().any(|it| embeds(&it));
        let flags = self.flags.iter().filter(|it| !embeds(it)).cloned();
        (is_known && self.intermediate.is_none()).then(|| (flags.collect(), source.to_owned()))
    }
}

/// The flags and the source.
type Key = (Vec<String>, String);

/// The outputs of repeatable compiles. `package` is the content of [`Compile::package`].
#[derive(Debug, Default)]
pub struct Compiled {
    plain: Mutex<HashMap<Key, Vec<u8>>>,
    with_package: Mutex<HashMap<Key, Mould>>,
}

impl Compiled {
    pub fn get(&self, key: &Key, package: Option<&[u8]>) -> Option<Vec<u8>> {
        match package {
            Some(package) => Some(locked(&self.with_package).get(key)?.with(package)),
            None => locked(&self.plain).get(key).cloned(),
        }
    }

    pub fn remember(&self, key: Key, package: Option<&[u8]>, output: Vec<u8>) {
        let Some(package) = package else {
            locked(&self.plain).insert(key, output);
            return;
        };
        if let Some(mould) = Mould::of(output, package) {
            locked(&self.with_package).insert(key, mould);
        }
    }
}
