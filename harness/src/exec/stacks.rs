//! Stacks of a stopped job, from `eu-stack` where it is present and permitted.

use std::time::{Duration, Instant};

const MOST_RANKS: usize = 16;
const TIME_LIMIT: Duration = Duration::from_secs(3);

/// For each (process, thread), its function names from the innermost. None are an empty list.
pub fn of(threads: &[(i32, i32)]) -> Vec<Vec<String>> {
    let start = |(pid, _): &(i32, i32)| {
        // An inherited DEBUGINFOD_URLS would send it to the network.
        let command =
            duct::cmd!("eu-stack", "-n", "32", "-p", pid.to_string()).env_remove("DEBUGINFOD_URLS");
        command
            .stdin_null()
            .stdout_capture()
            .stderr_null()
            .unchecked()
            .start()
            .ok()
    };
    let running: Vec<_> = threads.iter().take(MOST_RANKS).map(start).collect();
    let deadline = Instant::now() + TIME_LIMIT;
    let finish = |handle: duct::Handle, thread: i32| {
        let output = handle.wait_deadline(deadline).ok()??;
        Some(frames(&String::from_utf8_lossy(&output.stdout), thread))
    };
    running
        .into_iter()
        .zip(threads)
        .map(|(handle, (_, thread))| {
            handle
                .and_then(|handle| finish(handle, *thread))
                .unwrap_or_default()
        })
        .collect()
}

fn frames(listing: &str, thread: i32) -> Vec<String> {
    let heading = format!("TID {thread}:");
    let lines = listing
        .lines()
        .skip_while(|line| *line != heading)
        .skip(1)
        .take_while(|line| line.starts_with('#'));
    let names = lines
        .filter_map(|line| line.split_once(" 0x")?.1.split_once(' '))
        .map(|(_, name)| name.trim());
    // `forward` is the call interposer's own frame, and what lies below `main` is the C library's.
    let own = names.filter(|name| !name.is_empty() && !name.starts_with("forward"));
    own.take_while(|name| !name.starts_with("__libc_start"))
        .map(String::from)
        .collect()
}
