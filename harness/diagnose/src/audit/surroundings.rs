//! What the lines of a log have said so far of the step or the run that is going on.

use std::sync::LazyLock;

use fwdcheck_rules::wanted::Wanted;
use fwdcheck_runtime::Gpu;
use regex::Regex;

use crate::audit::paths;

#[derive(Clone, Debug, Default)]
pub struct Surroundings {
    /// What a build tool says that it makes, where it shows no command.
    pub making: String,
    /// The program that a line like `./app` has started.
    pub program: Option<String>,
    pub is_at_run_time: bool,
    pub device: NamedDevice,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NamedDevice {
    #[default]
    None,
    Gpu(&'static Gpu),
    Cpu,
    /// The log lists some, and does not say which is used.
    Several,
}

impl Surroundings {
    pub fn start_command(&mut self) {
        self.making.clear();
        (self.program, self.is_at_run_time) = (None, false);
    }

    /// `line` is no command of a build tool.
    pub fn follow(&mut self, line: &str) {
        const OF_STEPS: [&str; 5] = [
            "Building C",
            "Building F",
            "Linking C",
            "Linking F",
            "FAILED: ",
        ];
        const OF_DEVICE_IN_USE: [&str; 3] = ["Build program log for", "unning on", "sing device"];
        let line = line.trim();
        if OF_STEPS.iter().any(|it| line.starts_with(it)) {
            self.start_command();
            self.making
                .push_str(line.rsplit(' ').next().unwrap_or_default());
            return;
        }
        let first = line.split(' ').find(|it| !it.contains('='));
        let first = first.unwrap_or_default().trim_end_matches(':');
        if (first.starts_with("./") || first.starts_with(".\\"))
            && !first.contains(':')
            && !first.ends_with(".sh")
            && first != "./configure"
        {
            (self.program, self.is_at_run_time) = (Some(paths::join("", first)), true);
        }
        self.is_at_run_time |=
            line.starts_with("terminate called") || line.contains("The program was built for ");
        let Some(named) = device_in(line) else { return };
        self.device = match self.device {
            _ if OF_DEVICE_IN_USE.iter().any(|it| line.contains(it)) => named,
            // A CPU is named for many reasons.
            known if named == NamedDevice::Cpu => known,
            known if known == NamedDevice::None || known == named => named,
            _ => NamedDevice::Several,
        };
    }
}

/// By the name under which the run time lists it.
fn device_in(line: &str) -> Option<NamedDevice> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        let gpu = r"Graphics \[(0x[0-9a-f]{4})\]|Arc(?:\(TM\))? ((?:Pro )?[AB][0-9]{2,3}[ME]?|1[34]0[VT])\b|GPU ((?:Max|Flex) [0-9]+)|((?:UHD Graphics|Iris\(R\) Xe Graphics)(?: [0-9]+)?)";
        Regex::new(&format!(r"(?-u){gpu}|Core\(TM\)|Xeon|Ryzen|EPYC"))
            .expect("the pattern is fixed")
    });
    let found =
        (line.contains("Intel") || line.contains("AMD ")).then(|| NAME.captures(line))??;
    let Some(name) = found.iter().skip(1).flatten().next() else {
        return Some(NamedDevice::Cpu);
    };
    let gpu = Wanted::parse_list(&name.as_str().replace("(R)", ""))
        .ok()
        .and_then(|it| it.first()?.gpu());
    Some(gpu.map_or(NamedDevice::Several, NamedDevice::Gpu))
}
