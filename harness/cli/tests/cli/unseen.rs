//! Compilers and oclocs that are newer than fwdcheck, or of another kind.

mod community;
mod config;
mod intel_llvm;
mod ocloc;

fn tool(variable: &str) -> String {
    std::env::var(variable).unwrap_or_else(|_| panic!("{variable} names the program"))
}

/// Words as a shell would split them.
fn line(text: &str) -> Vec<String> {
    fwdcheck_core::words::split_gnu(text)
}

impl crate::run::Project {
    pub fn command(&self, text: &str) -> assert_cmd::assert::Assert {
        self.fwdcheck(&Vec::from_iter(line(text).iter().map(String::as_str)))
    }

    pub fn records(&self, text: &str) -> Vec<serde_json::Value> {
        let (command, rest) = text.split_once(' ').unwrap();
        let run = self.command(&format!("{command} --format json {rest}"));
        crate::json_lines(&run.get_output().stdout)
    }
}
