//! The folder in which a line of a log ran.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::audit::build::Certainty;
use crate::audit::command::Effect;
use crate::audit::paths;

/// A run of make or ninja that has said where it works, and has not left.
#[derive(PartialEq)]
struct Entered {
    /// The number in `make[2]`.
    level: usize,
    folder: String,
}

#[derive(Default)]
pub struct Directories {
    shell: String,
    entered: Vec<Entered>,
    /// Two of those are at work in different folders, and neither waits for the other.
    is_interleaved: bool,
    /// CMake prints a link script's commands without the `cd` that came before the script, and
    /// with `make -j` not even next to it. The names of their objects tell which script they are of.
    link_scripts: HashMap<String, String>,
    latest_link_script: Option<String>,
}

impl Directories {
    pub fn starting_in(directory: &str) -> Self {
        Self {
            shell: directory.to_owned(),
            ..Self::default()
        }
    }

    pub fn current(&self) -> &str {
        self.entered.last().map_or(&self.shell, |it| &it.folder)
    }

    pub fn certainty(&self) -> Certainty {
        match self.is_interleaved {
            true => Certainty::OneOfSeveral,
            false => Certainty::Inferred,
        }
    }

    pub fn certainty_of(&self, line: &str) -> Certainty {
        self.script_of(line)
            .map_or(self.certainty(), |_| Certainty::Inferred)
    }

    pub fn of(&self, line: &str) -> &str {
        self.script_of(line).unwrap_or(self.current())
    }

    fn script_of(&self, line: &str) -> Option<&str> {
        if self.link_scripts.is_empty()
            || line.starts_with("cd ")
            || line.contains(" -c ")
            || line.contains("cmake_link_script")
        {
            return None;
        }
        let script = paths::cmake_target(line).and_then(|target| self.link_scripts.get(target));
        script
            .or(self.latest_link_script.as_ref())
            .map(String::as_str)
    }

    pub fn follow(&mut self, effect: Effect) {
        match effect {
            Effect::None => {}
            Effect::Directory(directory) => *self = Self::starting_in(&directory),
            Effect::LinkScript { directory, script } => {
                if let Some(target) = paths::cmake_target(&script) {
                    self.link_scripts
                        .insert(target.to_owned(), directory.clone());
                }
                self.latest_link_script = Some(directory);
            }
        }
    }

    /// Whether the line is make's or ninja's word that it changes folders.
    pub fn follow_message(&mut self, line: &str) -> bool {
        /// Deeper than any build recurses: beyond it, the log has lost its "Leaving" lines.
        const MAX_ENTERED: usize = 256;
        let Some(message) = Message::of(line) else {
            return false;
        };
        // Ninja never says that it leaves.
        if message.is_ninjas || self.entered.len() == MAX_ENTERED {
            self.entered.clear();
        }
        let entered = Entered {
            level: message.level,
            folder: paths::enter(self.current(), message.folder),
        };
        let known = self.entered.iter().rposition(|it| *it == entered);
        if message.enters.unwrap_or(known.is_none()) {
            self.entered.push(entered);
        } else {
            if let Some(at) = known {
                self.entered.remove(at);
            }
            self.latest_link_script = None;
        }
        let mut pairs = self.entered.array_windows();
        self.is_interleaved = pairs.clone().any(|[a, b]| a.level >= b.level)
            && pairs.any(|[a, b]| a.folder != b.folder);
        true
    }
}

struct Message<'a> {
    is_ninjas: bool,
    level: usize,
    folder: &'a str,
    /// In another language than English, a run's first message enters and its second leaves.
    enters: Option<bool>,
}

impl<'a> Message<'a> {
    fn of(line: &'a str) -> Option<Self> {
        static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
            let message = r#"(make|ninja)(?:\.exe)?(?:\[([0-9]+)\])? ?[:：] ?([^*:]*?):? ?[`'‘„“”"«»「][ \u{a0}]?(.+?)[ \u{a0}]?['’“”"«»」]([^'’“”"«»]*)$"#;
            // As make's translations have it.
            let folder = "(?i)direc?t[oó]r|verzeichnis|répertoire|katalog|каталог|директори|目录|目錄|ディレクトリ|디렉[터토]리|hakemisto|adresář|dizin|thư mục|\\bmap\\b|imenik|könyvtár|direktori";
            [message, folder].map(|it| Regex::new(it).expect("the patterns are fixed"))
        });
        const MAKES: [&str; 4] = ["make[", "make:", "make :", "make.exe"];
        let names_make = || MAKES.iter().any(|it| line.contains(it));
        if !(line.contains("make") && names_make() || line.contains("ninja: ")) {
            return None;
        }
        let [message, folder] = &*PATTERNS;
        let parts = message.captures(line)?;
        let words = parts[3].trim_end();
        let enters = match words {
            "Entering directory" => Some(true),
            "Leaving directory" => Some(false),
            _ if !paths::is_absolute(&parts[4]) => return None,
            _ if folder.is_match(&[words, &parts[5]].concat()) => None,
            _ => return None,
        };
        let level = parts.get(2).and_then(|it| it.as_str().parse().ok());
        Some(Self {
            is_ninjas: &parts[1] == "ninja",
            level: level.unwrap_or(0),
            folder: parts.get(4)?.as_str(),
            enters,
        })
    }
}
