//! A tool cannot stall, flood or litter the harness.

use std::process::Command;
use std::time::Duration;

use fwdcheck_toolchain::process::{self, Ending, Scratch};
use rstest::rstest;

const PATIENCE: Duration = Duration::from_secs(60);

fn shell(script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script]);
    command
}

#[rstest]
#[case("exit 3", Ending::Exited(3))]
#[case("kill -SEGV $$", Ending::Signalled(11))]
#[case("cat /dev/zero", Ending::Flooded)]
#[case("cat /dev/zero >&2", Ending::Flooded)]
fn tells_how_a_tool_ended(#[case] script: &str, #[case] ending: Ending) {
    let output = process::run(shell(script), None, PATIENCE).unwrap();
    assert_eq!(output.ending, ending);
}

#[test]
fn pipes_more_than_a_pipe_holds() {
    let input = vec![b'x'; 1 << 20];
    let output = process::run(shell("cat; echo e >&2"), Some(&input), PATIENCE).unwrap();
    assert!(output.stdout == input);
    assert_eq!(output.stderr, b"e\n");
    let unread = process::run(shell("true"), Some(&input), PATIENCE).unwrap();
    assert!(unread.succeeded());
}

#[test]
fn merges_in_the_order_of_writing() {
    let script = shell("echo 1; echo 2 >&2; cat; echo 3");
    let output = process::run_merged(script, Some(b""), PATIENCE).unwrap();
    assert_eq!(output.stdout, b"1\n2\n3\n");
}

#[rstest]
#[case::on_exit("sleep 600 & echo $!", Ending::Exited(0))]
#[case::on_time_out("sleep 600 & echo $!; wait", Ending::TimedOut(Duration::from_secs(1)))]
fn ends_grandchildren(#[case] script: &str, #[case] ending: Ending) {
    let output = process::run(shell(script), None, Duration::from_secs(1)).unwrap();
    assert_eq!(output.ending, ending);
    let pid: u32 = String::from_utf8(output.stdout)
        .unwrap()
        .trim()
        .parse()
        .unwrap();
    // A zombie has an empty command line.
    let is_gone = || {
        std::thread::sleep(Duration::from_millis(20));
        std::fs::read(format!("/proc/{pid}/cmdline")).map_or(true, |line| line.is_empty())
    };
    assert!((0..250).any(|_| is_gone()));
}

#[test]
fn a_scratch_folder_goes_with_its_content() {
    let scratch = Scratch::new().unwrap();
    let path = scratch.path().to_owned();
    std::fs::write(path.join("file"), "").unwrap();
    drop(scratch);
    assert!(!path.exists());
}
