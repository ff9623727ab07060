//! Starting, signalling and reaping processes, for the launcher.

use super::{check, exit_now, thread_count, timespec};
use std::ffi::{CString, OsString};
use std::io;
use std::time::Duration;

/// Makes this process the parent of any descendant whose own parent ends.
pub fn adopt_orphans() {
    // SAFETY: the option takes an integer.
    unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1 as libc::c_ulong) };
}

/// Panics if the process has a second thread, which might be reading the environment.
pub fn set_variables<'a>(variables: impl Iterator<Item = &'a (OsString, OsString)>) {
    assert!(thread_count().is_none_or(|count| count == 1));
    for (name, value) in variables {
        // SAFETY: there is no other thread.
        unsafe { std::env::set_var(name, value) };
    }
}

/// Starts a rank that dies with this process, and returns its process id. If the command cannot be
/// run, the child calls `failed` and then waits to be killed.
pub fn spawn_rank(
    rank: u32,
    command: &[CString],
    signals: &Signals,
    failed: impl FnOnce(io::Error),
) -> io::Result<i32> {
    let mut words: Vec<_> = command.iter().map(|word| word.as_ptr()).collect();
    words.push(std::ptr::null());
    let launcher = std::process::id() as i32;
    // `Command` would wait for each rank's exec in turn. A bare fork lets them overlap.
    // SAFETY: the child has one thread, and the pointers are to C strings that outlive the calls.
    unsafe {
        let pid = check(libc::fork())?;
        if pid > 0 {
            return Ok(pid);
        }
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong);
        if libc::getppid() != launcher {
            exit_now(libc::EXIT_FAILURE);
        }
        libc::sigprocmask(libc::SIG_SETMASK, &signals.inherited, std::ptr::null_mut());
        libc::signal(libc::SIGPIPE, libc::SIG_DFL);
        if rank > 0 {
            libc::close(libc::STDIN_FILENO);
            libc::open(c"/dev/null".as_ptr(), libc::O_RDONLY);
        }
        std::env::set_var("PMI_RANK", rank.to_string());
        libc::execvp(words[0], words.as_ptr());
    }
    failed(io::Error::last_os_error());
    super::await_kill()
}

/// The signals that the launcher waits for in place of handling.
pub struct Signals {
    awaited: libc::sigset_t,
    inherited: libc::sigset_t,
}

impl Signals {
    pub fn block() -> Self {
        // SAFETY: an all-zero signal set is the empty one.
        unsafe {
            let mut signals: Self = std::mem::zeroed();
            // If it were ignored, as a parent may leave it, no rank's status could be had.
            libc::signal(libc::SIGCHLD, libc::SIG_DFL);
            for signal in [libc::SIGCHLD, libc::SIGINT, libc::SIGTERM] {
                libc::sigaddset(&mut signals.awaited, signal);
            }
            libc::sigprocmask(libc::SIG_BLOCK, &signals.awaited, &mut signals.inherited);
            signals
        }
    }

    pub fn wait(&self, limit: Duration) -> Option<i32> {
        let limit = timespec(limit);
        // SAFETY: the set and the limit outlive the call.
        let signal = unsafe { libc::sigtimedwait(&self.awaited, std::ptr::null_mut(), &limit) };
        (signal > 0).then_some(signal)
    }
}

pub fn terminate_self() {
    // SAFETY: the call takes integers.
    unsafe { libc::kill(libc::getpid(), libc::SIGTERM) };
}

/// Kills and reaps these children, and then the orphans that they leave to this process.
pub fn kill_descendants(mut pids: Vec<i32>) {
    loop {
        for &pid in &pids {
            // SAFETY: the call takes integers.
            unsafe { libc::kill(pid, libc::SIGKILL) };
        }
        for &pid in &pids {
            // SAFETY: a null status is allowed.
            unsafe { libc::waitpid(pid, std::ptr::null_mut(), 0) };
        }
        let orphans = std::fs::read_to_string("/proc/thread-self/children").unwrap_or_default();
        pids = orphans.split(' ').flat_map(str::parse).collect();
        if pids.is_empty() {
            return;
        }
    }
}

/// The process id and wait status of a child that has ended, if one has.
pub fn reap_child() -> Option<(i32, i32)> {
    let mut status = 0;
    // SAFETY: `status` is writable.
    let pid = unsafe { libc::waitpid(-1, &mut status, libc::WNOHANG) };
    (pid > 0).then_some((pid, status))
}

pub fn signal_name(signal: i32) -> String {
    macro_rules! names {
        ($($name:ident)+) => {
            match signal {
                $(libc::$name => stringify!($name).into(),)+
                other => format!("SIG{other}"),
            }
        };
    }
    names! {
        SIGHUP SIGINT SIGQUIT SIGILL SIGTRAP SIGABRT SIGBUS SIGFPE SIGKILL SIGUSR1 SIGSEGV SIGUSR2
        SIGPIPE SIGALRM SIGTERM SIGXCPU SIGXFSZ SIGVTALRM SIGPROF SIGIO SIGPWR SIGSYS
    }
}
