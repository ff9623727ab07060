//! Safe wrappers for system calls, the C library and the processor.

pub mod backtrace;
pub mod file;
#[cfg(target_arch = "x86_64")]
mod long_double;
pub mod process;
mod quad;

#[cfg(target_arch = "x86_64")]
pub use long_double::LongDouble;
pub use quad::Quad;
#[cfg(target_arch = "aarch64")]
pub use quad::Quad as LongDouble;

use std::io;
use std::os::fd::RawFd;
use std::sync::atomic::AtomicU32;
use std::time::Duration;

pub fn futex_wait(word: &AtomicU32, expected: u32, limit: Option<Duration>) {
    let limit = limit.map(timespec);
    let limit = limit.as_ref().map_or(std::ptr::null(), std::ptr::from_ref);
    let (word, wait) = (word.as_ptr(), libc::FUTEX_WAIT);
    // SAFETY: the word and the time limit outlive the call.
    unsafe { libc::syscall(libc::SYS_futex, word, wait, expected, limit) };
}

pub fn futex_wake(word: &AtomicU32) {
    // SAFETY: the word outlives the call.
    unsafe { libc::syscall(libc::SYS_futex, word.as_ptr(), libc::FUTEX_WAKE, i32::MAX) };
}

fn timespec(time: Duration) -> libc::timespec {
    libc::timespec {
        tv_sec: time.as_secs() as _,
        tv_nsec: time.subsec_nanos().into(),
    }
}

/// A clock that all ranks share.
pub fn clock() -> Duration {
    let mut now = timespec(Duration::ZERO);
    // SAFETY: `now` is writable.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now) };
    Duration::new(now.tv_sec as u64, now.tv_nsec as u32)
}

/// One step of waiting for something that a running process holds only briefly.
pub fn back_off(earlier_steps: u32) {
    if earlier_steps < 1024 {
        std::hint::spin_loop()
    } else {
        sleep_briefly()
    }
}

/// The shortest sleep. Unlike a yield, it does not forfeit a time slice to a process that computes.
pub fn sleep_briefly() {
    std::thread::sleep(Duration::from_micros(1));
}

pub fn page_size() -> usize {
    // SAFETY: no precondition.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

pub fn is_mapped(address: usize) -> bool {
    // SAFETY: the call only writes one byte for the one page.
    let result = unsafe { libc::mincore((address - address % page_size()) as _, 1, &mut 0) };
    result == 0 || io::Error::last_os_error().raw_os_error() != Some(libc::ENOMEM)
}

pub fn current_core() -> Option<usize> {
    // SAFETY: no precondition.
    unsafe { libc::sched_getcpu() }.try_into().ok()
}

pub struct Cores(libc::cpu_set_t);

impl Cores {
    /// The cores on which this thread may run.
    pub fn allowed() -> Self {
        // SAFETY: an all-zero set is valid, and the call is given its size.
        unsafe {
            let mut set: libc::cpu_set_t = std::mem::zeroed();
            libc::sched_getaffinity(0, size_of_val(&set), &mut set);
            Self(set)
        }
    }

    pub fn count(&self) -> usize {
        // SAFETY: no precondition.
        unsafe { libc::CPU_COUNT(&self.0) }.max(1) as usize
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        // SAFETY: each index is inside the set.
        let is_member = |&core: &usize| unsafe { libc::CPU_ISSET(core, &self.0) };
        let cores = (0..libc::CPU_SETSIZE as usize).filter(is_member);
        cores.take(self.count())
    }

    /// Moves this thread to one of the set, and then allows it the whole set.
    pub fn move_to(&self, core: usize) {
        // SAFETY: an all-zero set is valid, the index is inside it, and the calls are given its size.
        unsafe {
            let mut only: libc::cpu_set_t = std::mem::zeroed();
            libc::CPU_SET(core, &mut only);
            libc::sched_setaffinity(0, size_of_val(&only), &only);
            libc::sched_setaffinity(0, size_of_val(&self.0), &self.0);
        }
    }
}

/// Bytes of memory and swap.
pub fn total_memory() -> usize {
    // SAFETY: an all-zero `sysinfo` is valid, and writable.
    let info = unsafe {
        let mut info: libc::sysinfo = std::mem::zeroed();
        libc::sysinfo(&mut info);
        info
    };
    (info.totalram + info.totalswap) as usize * info.mem_unit as usize
}

pub fn this_thread() -> libc::pthread_t {
    // SAFETY: no precondition.
    unsafe { libc::pthread_self() }
}

pub fn thread_count() -> Option<usize> {
    Some(std::fs::read_dir("/proc/self/task").ok()?.count())
}

pub fn host_name() -> String {
    let mut name = [0u8; 256];
    // SAFETY: the call writes at most the length given, which leaves a final NUL.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len() - 1) };
    text_before_nul(&name)
}

/// As much of `text` as fits, filled up with NULs.
#[inline]
pub fn padded_text<const N: usize>(text: &[u8]) -> [u8; N] {
    let (mut padded, length) = ([0; N], text.len().min(N));
    padded[..length].copy_from_slice(&text[..length]);
    padded
}

pub fn text_before_nul(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}

/// Runs `work` with every signal blocked, so that a thread it starts never takes one.
pub fn without_signals<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: all-zero signal sets are valid, and the old mask is put back.
    unsafe {
        let (mut all, mut old) = (std::mem::zeroed(), std::mem::zeroed());
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut old);
        let result = work();
        libc::pthread_sigmask(libc::SIG_SETMASK, &old, std::ptr::null_mut());
        result
    }
}

unsafe extern "C" {
    static stdout: *mut libc::FILE;
}

/// Has C's `stdout` flush at each line, so that a rank that is killed has lost no output.
pub fn buffer_stdout_by_line() {
    // SAFETY: `stdout` is the C library's stream, which finds its own buffer.
    unsafe { libc::setvbuf(stdout, std::ptr::null_mut(), libc::_IOLBF, 0) };
}

pub fn flush_stdout() {
    // SAFETY: `stdout` is the C library's stream.
    unsafe { libc::fflush(stdout) };
}

/// Ends the process without running the program's exit handlers, which may call MPI.
pub fn exit_now(status: i32) -> ! {
    // SAFETY: no precondition.
    unsafe { libc::_exit(status) }
}

/// Does nothing more, until the launcher kills the process.
pub fn await_kill() -> ! {
    loop {
        std::thread::park();
    }
}

/// Ties a rank to its launcher: its siblings may read its memory under Yama, and if a wrapper
/// stands between them the rank dies with that wrapper.
pub fn join_launcher(launcher: i32) {
    // SAFETY: these options take integers. Without Yama the first fails, harmlessly.
    unsafe {
        libc::prctl(libc::PR_SET_PTRACER, launcher as libc::c_ulong);
        if libc::getppid() != launcher {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong);
        }
    }
}

/// A sparse file in memory. It has no name, so it vanishes with the last process that holds it.
#[derive(Clone, Copy)]
pub struct MemoryFile(pub RawFd);

impl MemoryFile {
    pub fn create(length: u64) -> io::Result<Self> {
        // SAFETY: the name is a C string, an all-zero limit is valid, and the other calls take integers.
        unsafe {
            // Growing a file past this limit would kill the process.
            let mut limit: libc::rlimit = std::mem::zeroed();
            libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit);
            if limit.rlim_cur < length {
                return Err(io::Error::other(
                    "its sparse shared memory needs `ulimit -f unlimited`",
                ));
            }
            let first = check(libc::memfd_create(c"mpirepro".as_ptr(), 0))?;
            // Keeps clear of closed standard streams and of the low numbers that shells redirect.
            let moved = check(libc::fcntl(first, libc::F_DUPFD, 10));
            libc::close(first);
            let file = Self(moved?);
            check(libc::ftruncate(file.0, length as libc::off_t))?;
            Ok(file)
        }
    }

    pub fn close_on_exec(self) {
        // SAFETY: the call takes integers.
        unsafe { libc::fcntl(self.0, libc::F_SETFD, libc::FD_CLOEXEC) };
    }

    /// Maps a range, whose offset is a multiple of the page size, and returns its address.
    pub fn map(self, offset: u64, length: usize) -> io::Result<usize> {
        map(libc::MAP_SHARED, self.0, offset, length)
    }

    /// Gives a range's pages back to the system.
    pub fn discard(self, offset: u64, length: usize) {
        let mode = libc::FALLOC_FL_PUNCH_HOLE | libc::FALLOC_FL_KEEP_SIZE;
        // SAFETY: the call takes integers, and mappings of the range stay valid.
        unsafe { libc::fallocate(self.0, mode, offset as _, length as _) };
    }
}

/// Maps zeroed memory, and returns its address. `MAP_PRIVATE` would count all of it against `ulimit -d`.
pub fn map_anonymous(length: usize) -> io::Result<usize> {
    map(libc::MAP_SHARED | libc::MAP_ANONYMOUS, -1, 0, length)
}

fn map(kind: i32, file: RawFd, offset: u64, length: usize) -> io::Result<usize> {
    let (protection, anywhere) = (libc::PROT_READ | libc::PROT_WRITE, std::ptr::null_mut());
    let flags = kind | libc::MAP_NORESERVE;
    // SAFETY: a new mapping at an address of the kernel's choice disturbs nothing.
    let at = unsafe { libc::mmap(anywhere, length, protection, flags, file, offset as _) };
    if at == libc::MAP_FAILED {
        return Err(io::Error::last_os_error());
    }
    // A core dump would otherwise fill in every page of the sparse range.
    // SAFETY: the advice changes no content.
    unsafe { libc::madvise(at, length, libc::MADV_DONTDUMP) };
    Ok(at as usize)
}

fn check(result: i32) -> io::Result<i32> {
    if result < 0 {
        Err(io::Error::last_os_error())
    } else {
        Ok(result)
    }
}

/// A range of some process's memory, laid out as an `iovec`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct IoVec {
    pub address: usize,
    pub length: usize,
}

impl IoVec {
    #[inline]
    pub fn new(address: usize, length: usize) -> Self {
        Self { address, length }
    }
}

#[derive(Clone, Copy)]
pub enum Direction {
    FromOther,
    ToOther,
}

/// Has the kernel copy between a range of this process and ranges of the process `pid`. False if
/// it did not copy everything.
///
/// # Safety
/// Whichever side is written may be written.
pub unsafe fn copy_across(direction: Direction, own: IoVec, pid: i32, other: &[IoVec]) -> bool {
    let call = match direction {
        Direction::FromOther => libc::process_vm_readv,
        Direction::ToOther => libc::process_vm_writev,
    };
    let (local, far) = ((&raw const own).cast(), other.as_ptr().cast());
    // SAFETY: the caller's promise, and an `IoVec` is an `iovec`.
    unsafe { call(pid, local, 1, far, other.len() as _, 0) == own.length as isize }
}
