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
    let word = Regex::new(&format!(
        "(^|[^[:alnum:]]){}($|[^[:alnum:]])",
        regex::escape(from)
    ))
    .expect("the word is escaped");
    word.replace_all(text, |it: &Captures| [&it[1], to, &it[2]].concat())
        .into_owned()
}

impl Taught {
    /// Nothing if it names more new GPUs than there are stand-ins.
    pub fn new(given: &Scenario, config: &Config) -> Option<Self> {
        let names = |name: &str| {
            given
                .steps
                .iter()
                .flatten()
                .any(|it| with_word_replaced(it, name, "") != *it)
        };
        let (mut scenario, mut originals) = (given.clone(), Vec::new());
        let mut free = STAND_INS.into_iter().filter(|it| !names(it));
        for (gpu, name) in config
            .gpus
            .iter()
            .flat_map(|gpu| gpu.names.iter().map(move |it| (gpu, it)))
            .filter(|(_, it)| names(it))
        {
            let stand_in = free.next()?;
            scenario.steps.iter_mut().for_each(|step| {
                *step = step
                    .iter()
                    .map(|it| with_word_replaced(it, name, stand_in))
                    .collect()
            });
            originals.extend([
                (stand_in.to_owned(), name.clone()),
                (stand_in.replace('_', "-"), name.clone()),
                (
                    Ocloc::usual()
                        .catalogue()
                        .by_name(&stand_in.replace('_', "-"))?
                        .ip
                        .to_string(),
                    gpu.ip.to_string(),
                ),
            ]);
        }
        for step in scenario
            .steps
            .iter_mut()
            .filter(|it| it.archive().is_none())
        {
            *step = config.flags.iter().chain(&*step).collect();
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
