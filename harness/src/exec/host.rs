//! Shapes the host that a job sees. Each step changes the supervisor, and the job inherits it.

use std::ffi::CString;
use std::io;
use std::os::fd::AsRawFd;

use rustix::mount::{MountFlags, MountPropagationFlags, mount, mount_change};
use rustix::net::{AddressFamily, SocketType, socket};
use rustix::process::{Resource, Rlimit, getegid, geteuid, getrlimit, setrlimit};
use rustix::thread::{CpuSet, UnshareFlags, sched_getaffinity, sched_setaffinity, unshare_unsafe};
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

use super::environment::Environment;
use super::interposer;
use crate::model::{Context, Isolation, Perturbation, Result, Size};

/// Must be called while the process has one thread. After a failure it is unfit to run a job.
pub fn isolate(isolation: Isolation, shm_size: Option<Size>) -> io::Result<()> {
    let mut spaces = UnshareFlags::NEWNS | UnshareFlags::NEWIPC;
    match isolation {
        Isolation::None => return Ok(()),
        Isolation::SharedMemory => {}
        Isolation::Full => spaces |= UnshareFlags::NEWNET,
    }
    // SAFETY: only `UnshareFlags::FILES` can invalidate descriptors, and it is never passed.
    let unshare = |spaces| unsafe { unshare_unsafe(spaces) };
    if unshare(spaces).is_err() {
        // An ordinary user needs a user namespace, and stays the same user inside it.
        let (user, group) = (geteuid().as_raw(), getegid().as_raw());
        unshare(spaces | UnshareFlags::NEWUSER)?;
        std::fs::write("/proc/self/setgroups", "deny")?;
        std::fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
        std::fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
    }
    mount_change(
        "/",
        MountPropagationFlags::DOWNSTREAM | MountPropagationFlags::REC,
    )?;
    // By default it is as large as the host's, whose size is a cause of bugs.
    let size = match shm_size {
        Some(size) => size.0,
        None => rustix::fs::statvfs("/dev/shm").map(|shm| shm.f_blocks * shm.f_frsize)?,
    };
    let options = CString::new(format!("size={size},mode=1777"))?;
    mount(
        "shm",
        "/dev/shm",
        "tmpfs",
        MountFlags::NOSUID | MountFlags::NODEV,
        options.as_c_str(),
    )?;
    if isolation == Isolation::Full {
        raise_loopback()?;
    }
    Ok(())
}

fn raise_loopback() -> io::Result<()> {
    let socket = socket(AddressFamily::INET, SocketType::DGRAM, None)?;
    // SAFETY: `ifreq` is plain data, for which all zeros is valid.
    let mut request: libc::ifreq = unsafe { std::mem::zeroed() };
    request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
    request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
    // SAFETY: the socket is open, and SIOCSIFFLAGS reads one `ifreq`, which outlives the call.
    match unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

pub fn name() -> String {
    let names = rustix::system::uname();
    names.nodename().to_string_lossy().into_owned()
}

/// Applies what a case asks of the host, to the ranks that this process goes on to start.
pub fn shape(
    env: &mut Environment,
    perturbation: &Perturbation,
    deny_cma: bool,
    seed: u64,
) -> Result<()> {
    if let Some(delay) = perturbation.delay {
        interposer::delay(env, delay.0, seed);
    }
    if deny_cma {
        deny_cross_memory_attach().cannot("refuse process_vm_readv")?;
    }
    forbid_core_files().cannot("turn off core files")?;
    perturb(perturbation, seed).cannot("perturb the job")
}

/// A loop over a crash would otherwise fill the disk with cores.
pub fn forbid_core_files() -> io::Result<()> {
    let limit = Rlimit {
        current: Some(0),
        ..getrlimit(Resource::Core)
    };
    Ok(setrlimit(Resource::Core, limit)?)
}

/// Makes process_vm_readv and process_vm_writev fail with EPERM, as container profiles do.
fn deny_cross_memory_attach() -> Result<(), seccompiler::Error> {
    let calls = [libc::SYS_process_vm_readv, libc::SYS_process_vm_writev];
    let filter = SeccompFilter::new(
        calls.map(|call| (call, Vec::new())).into(),
        SeccompAction::Allow,
        SeccompAction::Errno(libc::EPERM as u32),
        std::env::consts::ARCH.try_into()?,
    )?;
    seccompiler::apply_filter(&BpfProgram::try_from(filter)?)
}

/// Confines the job, and starts competing threads that end with the supervisor.
fn perturb(perturbation: &Perturbation, seed: u64) -> io::Result<()> {
    if let Some(wanted) = perturbation.cpus {
        let allowed = sched_getaffinity(None)?;
        let mut cpus: Vec<usize> = (0..CpuSet::MAX_CPU)
            .filter(|cpu| allowed.is_set(*cpu))
            .collect();
        fastrand::Rng::with_seed(seed).shuffle(&mut cpus);
        let mut chosen = CpuSet::new();
        cpus.iter()
            .take(wanted.get() as usize)
            .for_each(|cpu| chosen.set(*cpu));
        sched_setaffinity(None, &chosen)?;
    }
    for _ in 0..perturbation.load.unwrap_or(0) {
        std::thread::Builder::new().spawn(|| {
            loop {
                std::hint::black_box(());
            }
        })?;
    }
    Ok(())
}
