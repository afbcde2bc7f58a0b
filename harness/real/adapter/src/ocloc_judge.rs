//! A real ocloc in the place of the model, with its answers kept as a compiler's are.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use fwdcheck_core::devices::IpVersion;
use fwdcheck_ocloc::{Answer, Ocloc, Oracle};

use crate::cache::{self, Entry};
use crate::lock::locked;
use crate::real_ocloc::{OclocError, RealOcloc};

pub struct OclocJudge {
    ocloc: RealOcloc,
    /// Its entries in the cache.
    folder: Option<PathBuf>,
    /// Workers that need one answer wait for the first that asks.
    answers: Mutex<HashMap<Vec<String>, Arc<OnceLock<Answer>>>>,
    trouble: OnceLock<String>,
}

impl OclocJudge {
    pub fn new(ocloc: RealOcloc, may_cache: bool) -> Result<Self, OclocError> {
        let folder = match may_cache {
            true => cache::folder_of_ocloc(ocloc.path(), &ocloc.revisions()?),
            false => None,
        };
        Ok(Self {
            ocloc,
            folder,
            answers: Mutex::default(),
            trouble: OnceLock::new(),
        })
    }

    fn answer(&self, args: &[&str]) -> Answer {
        let key = args.join("\0");
        let entry = self.folder.as_ref().map(|it| Entry::of_key(it, &key));
        if let Some(answer) = entry.as_ref().and_then(Entry::load) {
            return answer;
        }
        let answer = self.ocloc.compile(args).unwrap_or_else(|error| {
            Answer::refused(self.trouble.get_or_init(|| error.to_string()).clone())
        });
        if let Some(error) = answer.error.as_ref().filter(|_| answer.timed_out) {
            self.trouble.get_or_init(|| error.clone());
        }
        // As with a compiler, a refusal lasts only if a model, which needs no machine, refuses too.
        let refuses = |model| fwdcheck_ocloc::compile(model, args).is_err();
        let is_lasting = || answer.ok || Ocloc::models().iter().any(refuses);
        if let Some(entry) = entry.filter(|_| self.trouble().is_none() && is_lasting()) {
            entry.keep(&answer);
        }
        answer
    }
}

impl Oracle for OclocJudge {
    fn version(&self) -> &str {
        self.ocloc.version()
    }

    fn trouble(&self) -> Option<&str> {
        self.trouble.get().map(String::as_str)
    }

    fn ask(&self, args: &[&str]) -> Result<Vec<(Option<IpVersion>, String)>, String> {
        let key = args.iter().map(|arg| (*arg).to_owned()).collect();
        let slot = Arc::clone(locked(&self.answers).entry(key).or_default());
        let answer = slot.get_or_init(|| self.answer(args)).clone();
        let builds = answer.builds.into_iter().map(|it| (it.ip, it.options));
        answer.error.map_or_else(|| Ok(builds.collect()), Err)
    }
}
