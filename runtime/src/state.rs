//! A rank's state, and the one door through which calls reach it.

use crate::abi::{Int, SUCCESS, THREAD_MULTIPLE, class};
use crate::attribute::Keyval;
use crate::coll::Schedule;
use crate::comm::Comm;
use crate::datatype::Datatypes;
use crate::error::{Errhandler, Error, Result, failure};
use crate::fault::Faults;
use crate::group::Group;
use crate::handle::{Handle, Table, object};
use crate::heap::Allocations;
use crate::info::Info;
use crate::op::Op;
use crate::p2p::Messaging;
use crate::remote::Remote;
use crate::request::Request;
use crate::rma::Window;
use crate::sys::{self, MemoryFile};
use crate::wait::Waiting;
use crate::world::{FILE_VARIABLE, Phase, Process, World};
use crate::{check, report};
use std::cell::UnsafeCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr};

object!(Errhandler, 0x1400_0000, "error handler", INVALID_ERRHANDLER);

pub const ERRORS_ARE_FATAL: Handle<Errhandler> = Handle::new(0x5400_0000);
pub const ERRORS_RETURN: Handle<Errhandler> = Handle::new(0x5400_0001);
const ERRORS_ABORT: Handle<Errhandler> = Handle::new(0x5400_0003);

/// The name of an MPI function. The second reference keeps it one word wide.
pub type Call = &'static &'static str;

pub struct Runtime {
    /// The function that the thread holding this state is in.
    pub call: Call,
    /// Whether calls go through `check`.
    pub checking: bool,
    /// Whether one-sided calls go through `check` or a fault model.
    pub intercepted: bool,
    /// Whether calls take `THREAD_LOCK`.
    pub threaded: bool,
    pub world: World,
    pub me: Process,

    pub comms: Table<Rc<Comm>>,
    pub windows: Table<Rc<Window>>,
    pub datatypes: Datatypes,
    pub requests: Table<Request>,
    pub groups: Table<Group>,
    pub ops: Table<Op>,
    pub infos: Table<Info>,
    pub keyvals: Table<Keyval>,
    pub errhandlers: Table<Errhandler>,
    /// The class and text of each error code that the program added.
    pub added_errors: Vec<(Int, Vec<u8>)>,
    pub allocations: Allocations,

    pub messaging: Messaging,
    /// The collectives under way.
    pub schedules: VecDeque<Schedule>,
    pub remote: Remote,
    pub waiting: Waiting,
    pub faults: Faults,

    pub checker: check::Checker,
}

/// The state, from `MPI_Init` to `MPI_Finalize`.
static CURRENT: AtomicPtr<Runtime> = AtomicPtr::new(std::ptr::null_mut());
/// The same, or null if calls need more than the pointer: a lock, or `check`.
static PLAIN: AtomicPtr<Runtime> = AtomicPtr::new(std::ptr::null_mut());
static THREADED: AtomicBool = AtomicBool::new(false);
static STARTED: AtomicBool = AtomicBool::new(false);
static FINISHED: AtomicBool = AtomicBool::new(false);

/// Held inside every call under `MPI_THREAD_MULTIPLE`, except while it waits or calls back.
static THREAD_LOCK: ThreadLock = ThreadLock(UnsafeCell::new(libc::PTHREAD_MUTEX_INITIALIZER));

struct ThreadLock(UnsafeCell<libc::pthread_mutex_t>);

// SAFETY: a mutex is made to be shared.
unsafe impl Sync for ThreadLock {}

impl ThreadLock {
    fn lock(&self) {
        // SAFETY: the mutex is initialised and never moves.
        unsafe { libc::pthread_mutex_lock(self.0.get()) };
    }

    fn unlock(&self) {
        // SAFETY: as above, and each call follows this thread's `lock`.
        unsafe { libc::pthread_mutex_unlock(self.0.get()) };
    }
}

pub fn started() -> bool {
    STARTED.load(Acquire)
}

pub fn finished() -> bool {
    FINISHED.load(Acquire)
}

/// Runs the body of an MPI function. Its errors go to the handler of `subject`, a communicator or
/// window, or else to that of `MPI_COMM_WORLD`.
#[inline(always)]
pub fn enter(
    call: Call,
    subject: Option<Int>,
    body: impl FnOnce(&mut Runtime) -> Result<()>,
) -> Int {
    let plain = PLAIN.load(Relaxed);
    let runtime = if plain.is_null() {
        enter_slowly(call)
    } else {
        plain
    };
    // SAFETY: the program's thread level, or else the lock, admits one thread at a time, and a call
    // lets another in only through `outside`.
    let runtime = unsafe { &mut *runtime };
    runtime.call = call;
    match body(runtime) {
        Ok(()) if !plain.is_null() => SUCCESS,
        result => runtime.leave_slowly(subject, result),
    }
}

#[inline(never)]
fn enter_slowly(call: Call) -> *mut Runtime {
    if THREADED.load(Acquire) {
        THREAD_LOCK.lock();
    }
    // SAFETY: as in `enter`.
    let Some(runtime) = (unsafe { CURRENT.load(Acquire).as_mut() }) else {
        let when = if finished() {
            "after MPI_Finalize"
        } else {
            "before MPI_Init"
        };
        report::fatal(&broken!(OUTSIDE_INIT, "called {when}"), call);
    };
    runtime.call = call;
    if runtime.checking {
        check::call_begins();
    }
    runtime
}

/// Runs the body of a function that needs no state, and so works at any time and on any thread.
pub fn enter_anytime(call: Call, body: impl FnOnce() -> Result<()>) -> Int {
    match body() {
        Ok(()) => SUCCESS,
        Err(error) if started() && !finished() => enter(call, None, |_| Err(error)),
        Err(error) => report::fatal(&error, call),
    }
}

/// `MPI_Init`.
pub fn start(call: Call, thread_level: Int) -> Result<()> {
    ensure!(!started(), OUTSIDE_INIT, "MPI has been initialized already");
    let (world, me) = join_job()?;
    report::identify(world, me);
    let block = world.block(me);
    ensure!(
        block.phase() == Phase::Unstarted,
        OUTSIDE_INIT,
        "another process was {me} already"
    );
    block.pid.store(std::process::id() as i32, Relaxed);
    block
        .header_address
        .store(std::ptr::from_ref(world.header) as usize, Relaxed);
    block.set_phase(Phase::Running);
    sys::buffer_stdout_by_line();

    let faults = Faults::from_environment(me)?;
    let checking = setting("MPIREPRO_RT_CHECK", "1", "0")?;
    let single_copy = !setting("MPIREPRO_RT_SINGLE_COPY", "off", "on")?;
    let runtime = Box::leak(Box::new(Runtime {
        call,
        checking,
        intercepted: checking || faults.intercepts_rma(),
        threaded: thread_level == THREAD_MULTIPLE,
        world,
        me,
        comms: Comm::predefined(&world, me),
        windows: Table::default(),
        datatypes: Datatypes::new(),
        requests: Table::default(),
        groups: Group::predefined(),
        ops: Op::predefined(),
        infos: Info::predefined(&world),
        keyvals: Table::default(),
        errhandlers: Table::default(),
        added_errors: Vec::new(),
        allocations: Allocations::default(),
        messaging: Messaging::new(&world, me, &faults),
        schedules: VecDeque::new(),
        remote: Remote::new(world, me, single_copy),
        waiting: Waiting::new(&world),
        faults,
        checker: check::Checker::default(),
    }));
    runtime
        .errhandlers
        .define(ERRORS_ARE_FATAL, Errhandler::Fatal);
    runtime
        .errhandlers
        .define(ERRORS_RETURN, Errhandler::Return);
    runtime.errhandlers.define(ERRORS_ABORT, Errhandler::Fatal);
    THREADED.store(runtime.threaded, Release);
    runtime.publish();
    STARTED.store(true, Release);
    if checking {
        enter(call, None, check::started);
    }
    Ok(())
}

/// Whether a variable has the value `yes`. Any value but the two is an error.
fn setting(name: &str, yes: &str, no: &str) -> Result<bool> {
    match std::env::var_os(name).unwrap_or_default() {
        value if value == yes => Ok(true),
        value if value == no || value.is_empty() => Ok(false),
        value => Err(failure(
            class::OTHER,
            format!("{name} takes {yes} or {no}, not {value:?}"),
        )),
    }
}

fn join_job() -> Result<(World, Process)> {
    let fail = |text: String| failure(class::OTHER, text);
    if std::env::var_os(FILE_VARIABLE).is_none() {
        let world =
            World::create(1, 0).map_err(|error| fail(format!("no shared memory: {error}")))?;
        world.file.close_on_exec();
        return Ok((world, Process(0)));
    }
    let number = |name: &str| {
        let value = std::env::var(name)
            .ok()
            .and_then(|value| value.parse::<u32>().ok());
        value.ok_or_else(|| fail(format!("{name}, which mpiexec sets, is not a number")))
    };
    let (file, size, rank) = (
        number(FILE_VARIABLE)?,
        number("PMI_SIZE")?,
        number("PMI_RANK")?,
    );
    let world = World::open(MemoryFile(file as i32), size as usize).map_err(|error| {
        fail(format!(
            "cannot use descriptor {file}, which a wrapper must leave open: {error}"
        ))
    })?;
    if rank >= size {
        return Err(fail(format!("PMI_RANK is {rank} in a job of {size} ranks")));
    }
    world.file.close_on_exec();
    sys::join_launcher(world.header.launcher.load(Relaxed));
    Ok((world, Process(rank)))
}

impl Runtime {
    /// Makes this borrow the one from which the next `enter` derives its own.
    fn publish(&mut self) {
        let plain = !self.threaded && !self.checking;
        let pointer = std::ptr::from_mut(self);
        CURRENT.store(pointer, Release);
        if plain {
            PLAIN.store(pointer, Relaxed);
        }
    }

    /// Runs code during which other calls may enter: a callback of the program's, or a pause.
    pub fn outside<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let (call, threaded) = (self.call, self.threaded);
        self.publish();
        if threaded {
            THREAD_LOCK.unlock();
        }
        let result = work();
        if threaded {
            THREAD_LOCK.lock();
        }
        self.call = call;
        result
    }

    #[inline(never)]
    fn leave_slowly(&mut self, subject: Option<Int>, result: Result<()>) -> Int {
        let code = match result {
            Ok(()) => SUCCESS,
            Err(error) => self.raise(subject, error),
        };
        if self.checking {
            check::call_ends();
        }
        if self.threaded {
            self.wake_other_threads();
            THREAD_LOCK.unlock();
        }
        code
    }

    /// The communicator or window with this handle, or else the world, and its error handler.
    pub fn handler_of(&self, subject: Option<Int>) -> (Int, Errhandler) {
        let bits = subject.unwrap_or(0) as u32;
        if let Some(window) = self.windows.find(Handle::new(bits)) {
            return (window.handle.0, window.errhandler.get());
        }
        let comm = self
            .comms
            .find(Handle::new(bits))
            .unwrap_or(&self.comms[Comm::WORLD]);
        (comm.handle.0, comm.errhandler.get())
    }

    /// Hands an error to its handler, and returns the code for the call to return.
    #[cold]
    pub fn raise(&mut self, subject: Option<Int>, error: Error) -> Int {
        let (mut object, handler) = error.handler.unwrap_or_else(|| self.handler_of(subject));
        let code = if error.in_status {
            class::IN_STATUS
        } else {
            error.class
        };
        if matches!(handler, Errhandler::Fatal) {
            report::fatal(&error, self.call);
        }
        if self.checking && error.rule.is_some() {
            report::rank_line(&report::describe(&error, self.call));
        }
        if let Errhandler::User { function, .. } = handler {
            let mut passed = error.class;
            // SAFETY: the program gave this function as an error handler.
            self.outside(|| unsafe { function(&mut object, &mut passed) });
        }
        code
    }

    /// `MPI_Finalize`. Waiting for the others lets this rank finish sends whose requests it freed.
    pub fn finish(&mut self) -> Result<()> {
        self.delete_attributes_at_exit()?;
        let world = self.world;
        if self.checking {
            check::finalizing(self)?;
        }
        world.block(self.me).set_phase(Phase::Finalizing);
        let arrival = world.header.finalize.arrive(world.size());
        if arrival.last {
            world.ring_all(world.processes());
        }
        self.wait_until(&mut |_| world.header.finalize.passed(arrival), &|_| {
            let absent = world
                .processes()
                .filter(|&other| world.block(other).phase() == Phase::Running);
            format!("{} to call MPI_Finalize", report::list(absent))
        });
        world.block(self.me).set_phase(Phase::Finalized);
        CURRENT.store(std::ptr::null_mut(), Release);
        PLAIN.store(std::ptr::null_mut(), Relaxed);
        FINISHED.store(true, Release);
        Ok(())
    }
}
