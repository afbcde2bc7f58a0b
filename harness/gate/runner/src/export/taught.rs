//! A scenario with what `fwdcheck.toml` adds. `reference` lacks its GPUs, so one that it has stands in for each.

use fwdcheck_core::Scenario;
use fwdcheck_core::config::Config;
use fwdcheck_ocloc::Ocloc;
use regex::{Captures, Regex};

/// GPUs that `reference` has, and few scenarios name.
const STAND_INS: [&str; 2] = ["wcl", "ptl_u"];

pub struct Taught {
    pub scenario: Scenario,
    /// A word of a test, and the word that it stands for.
    originals: Vec<(String, String)>,
}

/// `_` parts words here, as in `intel_gpu_pvc`.
fn with_word_replaced(text: &str, from: &str, to: &str) -> String {
    let word = format!("(^|[^[:alnum:]]){}($|[^[:alnum:]])", regex::escape(from));
    let word = Regex::new(&word).expect("the word is escaped");
    word.replace_all(text, |it: &Captures| [&it[1], to, &it[2]].concat())
        .into_owned()
}

impl Taught {
    /// Nothing if it names more new GPUs than there are stand-ins.
    pub fn new(given: &Scenario, config: &Config) -> Option<Self> {
        let names = |name: &str| {
            let mut args = given.steps.iter().flatten();
            args.any(|it| with_word_replaced(it, name, "") != *it)
        };
        let (mut scenario, mut originals) = (given.clone(), Vec::new());
        let mut free = STAND_INS.into_iter().filter(|it| !names(it));
        for gpu in &config.gpus {
            for name in gpu.names.iter().filter(|it| names(it)) {
                let stand_in = free.next()?;
                let replaced = |arg: &String| with_word_replaced(arg, name, stand_in);
                for step in &mut scenario.steps {
                    *step = step.iter().map(replaced).collect();
                }
                let dashed = stand_in.replace('_', "-");
                let ip = Ocloc::usual().catalogue().by_name(&dashed)?.ip;
                originals.extend([
                    (stand_in.to_owned(), name.clone()),
                    (dashed, name.clone()),
                    (ip.to_string(), gpu.ip.to_string()),
                ]);
            }
        }
        for step in &mut scenario.steps {
            if step.archive().is_none() {
                *step = config.flags.iter().chain(&*step).collect();
            }
        }
        Some(Self {
            scenario,
            originals,
        })
    }

    pub fn restored(&self, test: String) -> String {
        self.originals
            .iter()
            .fold(test, |test, (from, to)| with_word_replaced(&test, from, to))
    }
}
