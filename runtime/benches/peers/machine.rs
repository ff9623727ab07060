//! Confines this process, and so every job.

use std::process::Command;
use std::{fs, io};

/// To the first two cores that it may use.
pub fn keep_to_two_cores() {
    // SAFETY: an all-zero set is valid, and the calls are given its size.
    unsafe {
        let [mut allowed, mut chosen]: [libc::cpu_set_t; 2] = std::mem::zeroed();
        libc::sched_getaffinity(0, size_of_val(&allowed), &mut allowed);
        for core in (0..libc::CPU_SETSIZE as usize)
            .filter(|&core| libc::CPU_ISSET(core, &allowed))
            .take(2)
        {
            libc::CPU_SET(core, &mut chosen);
        }
        libc::sched_setaffinity(0, size_of_val(&chosen), &chosen);
    }
}

/// What the launchers need to be told on a network with only loopback.
pub const LOOPBACK: [(&str, &str); 2] =
    [("OMPI_MCA_btl_tcp_if_include", "lo"), ("HYDRA_IFACE", "lo")];

/// To a network with only loopback, since a real MPI listens on every interface.
pub fn keep_to_loopback() -> io::Result<()> {
    // SAFETY: the calls take integers, and this process has one thread.
    let (user, group, status) = unsafe {
        let spaces = libc::CLONE_NEWUSER | libc::CLONE_NEWNET;
        (libc::geteuid(), libc::getegid(), libc::unshare(spaces))
    };
    if status != 0 {
        return Err(io::Error::last_os_error());
    }
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("0 {user} 1"))?;
    fs::write("/proc/self/gid_map", format!("0 {group} 1"))?;
    let raise = ["link", "set", "lo", "up"];
    let raised = Command::new("ip").args(raise).status()?.success();
    raised
        .then_some(())
        .ok_or_else(|| io::Error::other("`ip link set lo up` failed"))
}
