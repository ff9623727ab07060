//! Finds the line of the program that made the current MPI call.
//!
//! The stack is unwound only when an address is wanted, so calls pay nothing for it. Unlike a saved
//! return address, this sees past a profiling layer and past a binding such as rsmpi.

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

unsafe extern "C" {
    fn _Unwind_Backtrace(
        visit: extern "C" fn(*mut c_void, *mut c_void) -> c_int,
        state: *mut c_void,
    ) -> c_int;
    fn _Unwind_GetIP(frame: *mut c_void) -> usize;
    fn _Unwind_GetCFA(frame: *mut c_void) -> usize;
}

/// A loaded executable or library.
struct Object {
    path: PathBuf,
    bias: usize,
    code: std::ops::Range<usize>,
}

/// The program first, then its libraries.
fn objects() -> Vec<Object> {
    unsafe extern "C" fn add(info: *mut libc::dl_phdr_info, _: usize, list: *mut c_void) -> c_int {
        // SAFETY: the loader passes a valid description, and `list` is the vector below.
        let (info, list) = unsafe { (&*info, &mut *list.cast::<Vec<Object>>()) };
        // SAFETY: the description points to that many program headers, and to a C string.
        let (headers, name) = unsafe {
            let headers = std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into());
            (headers, CStr::from_ptr(info.dlpi_name).to_bytes())
        };
        let bias = info.dlpi_addr as usize;
        let loaded = || {
            headers
                .iter()
                .filter(|header| header.p_type == libc::PT_LOAD)
        };
        let start = loaded().map(|header| header.p_vaddr).min().unwrap_or(0) as usize;
        let end = loaded()
            .map(|header| header.p_vaddr + header.p_memsz)
            .max()
            .unwrap_or(0) as usize;
        let path = match name {
            [] => format!("/proc/{}/exe", std::process::id()).into(),
            name => OsStr::from_bytes(name).into(),
        };
        list.push(Object {
            path,
            bias,
            code: bias + start..bias + end,
        });
        0
    }
    let mut list = Vec::new();
    // SAFETY: `add` uses the pointer only as the vector that it is.
    unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut list).cast()) };
    list
}

/// Calls `visit` with each return address on this thread's stack and the stack pointer there, until
/// it returns false.
fn walk(mut visit: &mut dyn FnMut(usize, usize) -> bool) {
    extern "C" fn step(frame: *mut c_void, state: *mut c_void) -> c_int {
        const GO_ON: c_int = 0;
        const STOP: c_int = 4;
        // SAFETY: `state` is `visit`, and the unwinder passes a valid frame.
        let go_on = unsafe {
            (*state.cast::<&mut dyn FnMut(usize, usize) -> bool>())(
                _Unwind_GetIP(frame),
                _Unwind_GetCFA(frame),
            )
        };
        if go_on { GO_ON } else { STOP }
    }
    // SAFETY: `visit` outlives the walk.
    unsafe { _Unwind_Backtrace(step, (&raw mut visit).cast()) };
}

/// A function that has been called and has not returned.
#[derive(Clone)]
pub struct Frame {
    pub return_address: usize,
    /// From its stack pointer to its canonical frame address.
    pub memory: std::ops::Range<usize>,
}

/// Visits this thread's frames outwards from the one that called MPI, until `visit` returns false.
pub fn frames(mut visit: impl FnMut(Frame) -> bool) {
    static OWN: OnceLock<Vec<Object>> = OnceLock::new();
    // The runtime, its Fortran library and any profiling layer that is named like them.
    let is_mpi = |it: &Object| {
        it.path
            .file_name()
            .is_some_and(|name| name.as_bytes().starts_with(b"libmpi"))
    };
    let own = OWN.get_or_init(|| objects().into_iter().filter(is_mpi).collect());
    let mut inner: Option<(usize, usize)> = None;
    walk(&mut |address, stack_pointer| {
        let frame = inner.map(|(return_address, start)| Frame {
            return_address,
            memory: start..stack_pointer,
        });
        if inner.is_some() || !own.iter().any(|it| it.code.contains(&address)) {
            inner = Some((address, stack_pointer));
        }
        frame.is_none_or(&mut visit)
    });
}

/// The addresses of this thread's stack, if it is running on its own.
pub fn own_stack() -> Option<std::ops::Range<usize>> {
    fn bounds() -> (usize, usize) {
        let (mut start, mut length) = (std::ptr::null_mut(), 0);
        // SAFETY: the attributes are read only if they have been filled in.
        unsafe {
            let mut attributes = std::mem::zeroed();
            if libc::pthread_getattr_np(libc::pthread_self(), &mut attributes) == 0 {
                libc::pthread_attr_getstack(&attributes, &mut start, &mut length);
                libc::pthread_attr_destroy(&mut attributes);
            }
        }
        (start as usize, start as usize + length)
    }
    thread_local! {
        static BOUNDS: (usize, usize) = bounds();
    }
    let (start, end) = BOUNDS.with(|bounds| *bounds);
    Some(start..end).filter(|stack| stack.contains(&(&raw const start as usize)))
}

/// Fills `addresses` with the innermost return addresses in the program's executable, and returns
/// how many it found. Each costs about a microsecond.
pub fn callers(addresses: &mut [usize]) -> usize {
    static PROGRAM: OnceLock<std::ops::Range<usize>> = OnceLock::new();
    let program = PROGRAM.get_or_init(|| objects().swap_remove(0).code);
    let mut found = 0;
    walk(&mut |address, _| {
        if program.contains(&address) {
            addresses[found] = address;
            found += 1;
        }
        found < addresses.len()
    });
    found
}

/// `FILE:LINE` for the first of these return addresses that is in the program's own source. Needs
/// debug information and binutils' `addr2line`.
pub fn locate(addresses: &[usize]) -> Option<String> {
    let objects = objects();
    addresses.iter().find_map(|address| {
        let object = objects
            .iter()
            .find(|object| object.code.contains(address))?;
        positions(&object.path, address - object.bias)
            .into_iter()
            .find(|position| is_own(position))
    })
}

/// What the loader added to the executable's addresses.
pub fn program_bias() -> usize {
    objects()[0].bias
}

/// The `FILE:LINE` of a return address in an object, and of each call that it is inlined at.
pub fn positions(object: &Path, offset: usize) -> Vec<String> {
    let output = Command::new("addr2line")
        .args(["--inlines", "-e"])
        .arg(object)
        // One byte back from the return address is inside the call.
        .arg(format!("{:#x}", offset.wrapping_sub(1)))
        .env_remove("LD_PRELOAD")
        .stdin(Stdio::null())
        .output();
    let lines = output.map(|output| output.stdout).unwrap_or_default();
    String::from_utf8_lossy(&lines)
        .lines()
        .filter_map(known_position)
        .map(str::to_owned)
        .collect()
}

/// The position in a line from `addr2line`, unless it is unknown.
fn known_position(line: &str) -> Option<&str> {
    let position = line.split(" (discriminator").next()?;
    let (_, number) = position.rsplit_once(':')?;
    number
        .parse::<u32>()
        .is_ok_and(|number| number > 0)
        .then_some(position)
}

/// False for a position in a library's source.
pub fn is_own(position: &str) -> bool {
    let foreign = ["/rustc/", "/registry/src/", "/usr/include/"];
    !foreign.iter().any(|part| position.contains(part))
}

/// " at FILE:LINE" for the current call, or nothing if that is unknown.
pub fn at_caller() -> String {
    let mut addresses = [0; 6];
    let found = callers(&mut addresses);
    locate(&addresses[..found])
        .map(|position| format!(" at {position}"))
        .unwrap_or_default()
}
