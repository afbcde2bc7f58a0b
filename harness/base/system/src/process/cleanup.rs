//! The process groups and scratch folders that are alive, so that an interrupt leaves none behind.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{fs, io, thread};

use rustix::fs::{Access, StatVfsMountFlags, access, statvfs};
use rustix::io::retry_on_intr;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

struct Live {
    groups: Vec<Pid>,
    folders: Vec<PathBuf>,
}

fn live() -> MutexGuard<'static, Live> {
    static LIVE: Mutex<Live> = Mutex::new(Live {
        groups: Vec::new(),
        folders: Vec::new(),
    });
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Ends every live tool and removes every [`Scratch`] folder, for a program's signal handler.
///
/// Until `exit` returns, no worker can start another tool, or take a killed one for a crash.
pub fn end_all(exit: impl FnOnce()) {
    let live = live();
    for group in &live.groups {
        let _ = kill_process_group(*group, Signal::KILL);
    }
    // Lets dying tools, and workers on their way to the lock, finish their last write.
    thread::sleep(Duration::from_millis(50));
    live.folders.iter().for_each(|folder| remove(folder));
    exit();
}

/// Tries again, as a tool that was just killed can still create a file.
fn remove(folder: &Path) {
    for _ in 0..5 {
        if fs::remove_dir_all(folder).is_ok() || !folder.exists() {
            return;
        }
        thread::sleep(Duration::from_millis(20));
    }
}

/// A tool and all that it starts.
pub struct Group {
    leader: Child,
    id: Pid,
}

impl Group {
    /// Takes the command, because it holds the tool's ends of the pipes.
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        let mut live = live();
        let leader = command.process_group(0).spawn()?;
        let id = Pid::from_child(&leader);
        live.groups.push(id);
        Ok(Self { leader, id })
    }

    /// Leaves the leader unreaped, so that the group's id is not reused before [`Self::kill`].
    pub fn await_leader(&self) {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        let _ = retry_on_intr(|| waitid(WaitId::Pid(self.id), options));
    }

    pub fn kill(&self) {
        let _ = kill_process_group(self.id, Signal::KILL);
    }

    pub fn reap(mut self) -> io::Result<ExitStatus> {
        live().groups.retain(|id| *id != self.id);
        self.leader.wait()
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        live().groups.retain(|id| *id != self.id);
        let _ = self.leader.try_wait();
    }
}

/// A temporary folder that is removed when dropped, and on an interrupt.
#[derive(Debug)]
pub struct Scratch {
    path: PathBuf,
}

/// `$TMPDIR`, unless tools cannot work there: they split their arguments at commas, spaces, colons
/// and more, and the stand-ins are programs.
fn scratch_parent() -> io::Result<PathBuf> {
    const SPARE: [&str; 2] = ["/tmp", "/var/tmp"];
    const MAX_BYTES: usize = 512;
    let is_fit = |folder: &PathBuf| {
        let name = folder.as_os_str().as_encoded_bytes();
        name.len() <= MAX_BYTES
            && name
                .iter()
                .all(|it| it.is_ascii_alphanumeric() || b"/._-".contains(it))
            && access(folder, Access::WRITE_OK).is_ok()
            && statvfs(folder).is_ok_and(|it| !it.f_flag.contains(StatVfsMountFlags::NOEXEC))
    };
    let folders = [std::env::temp_dir()]
        .into_iter()
        .chain(SPARE.map(PathBuf::from));
    folders.flat_map(fs::canonicalize).find(is_fit).ok_or_else(|| {
        io::Error::other(
            "set TMPDIR to a writable folder in which programs can run, and whose path has only \
             letters, digits and `/._-`",
        )
    })
}

impl Scratch {
    pub fn new() -> io::Result<Self> {
        let mut live = live();
        let parent = scratch_parent()?;
        let folder = tempfile::Builder::new()
            .prefix("fwdcheck-")
            .tempdir_in(parent)?;
        let path = folder.keep();
        live.folders.push(path.clone());
        Ok(Self { path })
    }

    /// Absolute, and without symbolic links.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove(&self.path);
        live().folders.retain(|folder| *folder != self.path);
    }
}
