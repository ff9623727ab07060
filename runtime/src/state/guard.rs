//! Gives one call at a time access to the rank's state.

use super::{State, raise};
use crate::abi::{CallName, Int, SUCCESS};
use crate::callback::Unlock;
use crate::error::Result;
use crate::report;
use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

struct Global {
    /// Written once, before `started` is set.
    state: UnsafeCell<MaybeUninit<State>>,
    /// Held inside every call if `threaded`, except while the call waits or calls back.
    mutex: UnsafeCell<libc::pthread_mutex_t>,
    threaded: AtomicBool,
    /// Whether a call may begin without `enter_slowly`: MPI is running, with fast paths and no mutex.
    direct: AtomicBool,
    started: AtomicBool,
    /// MPI has ended, and may start again with a session.
    finished: AtomicBool,
    /// What `direct` is while MPI is running.
    may_be_direct: AtomicBool,
}

// SAFETY: only a `Runtime` reaches the state, and only one of those is in use at a time.
unsafe impl Sync for Global {}

static GLOBAL: Global = Global {
    state: UnsafeCell::new(MaybeUninit::uninit()),
    mutex: UnsafeCell::new(libc::PTHREAD_MUTEX_INITIALIZER),
    threaded: AtomicBool::new(false),
    direct: AtomicBool::new(false),
    started: AtomicBool::new(false),
    finished: AtomicBool::new(false),
    may_be_direct: AtomicBool::new(false),
};

fn started() -> bool {
    GLOBAL.started.load(Acquire)
}

fn finished() -> bool {
    GLOBAL.finished.load(Acquire)
}

pub fn is_running() -> bool {
    started() && !finished()
}

/// Makes `state` the one that calls use from now on.
pub fn install(state: State) {
    static CLAIMED: AtomicBool = AtomicBool::new(false);
    invariant!(!CLAIMED.swap(true, Relaxed));
    let threaded = state.waiter.threaded;
    let direct = !threaded && state.fast_paths;
    // SAFETY: this runs once, and there is no `Runtime` before `started` is set.
    unsafe { (*GLOBAL.state.get()).write(state) };
    GLOBAL.threaded.store(threaded, Release);
    GLOBAL.may_be_direct.store(direct, Relaxed);
    GLOBAL.started.store(true, Release);
}

/// Lets calls in, from the first time on or after `Runtime::finish`.
pub fn resume() {
    GLOBAL.finished.store(false, Release);
    GLOBAL
        .direct
        .store(GLOBAL.may_be_direct.load(Relaxed), Release);
}

fn lock() {
    if GLOBAL.threaded.load(Acquire) {
        // SAFETY: the mutex is initialised and never moves.
        unsafe { libc::pthread_mutex_lock(GLOBAL.mutex.get()) };
    }
}

/// One call's access to the `State`, like a mutex's guard.
///
/// It holds no reference itself. Each borrow of the state is a borrow of this value, so none can
/// be alive while `unlocked` lets other calls in.
pub struct Runtime(PhantomData<*mut State>);

impl Runtime {
    /// Begins a call, which `leave` must end. Ends the job unless MPI is running.
    ///
    /// # Safety
    /// The program has just called MPI, as its thread level allows: every other `Runtime` is inside
    /// `unlocked`, or else on another thread under `MPI_THREAD_MULTIPLE`.
    #[inline(always)]
    pub unsafe fn enter(call: CallName) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self::enter_directly(call) }.unwrap_or_else(|| Self::enter_slowly(call))
    }

    /// Begins a call if that needs neither the mutex nor a hook. It then needs no `leave` either.
    ///
    /// # Safety
    /// As for `enter`.
    #[inline(always)]
    pub unsafe fn enter_directly(call: CallName) -> Option<Self> {
        let mut rt = GLOBAL.direct.load(Acquire).then_some(Self(PhantomData))?;
        rt.call = call;
        Some(rt)
    }

    #[cold]
    fn enter_slowly(call: CallName) -> Self {
        if !started() {
            report::fatal(&broken!(OUTSIDE_INIT, "called before MPI_Init"), call);
        }
        lock();
        if finished() {
            report::fatal(
                &broken!(
                    OUTSIDE_INIT,
                    "called after MPI_Finalize or the last MPI_Session_finalize"
                ),
                call,
            );
        }
        let mut rt = Self(PhantomData);
        rt.call = call;
        rt.checker.call_begins(call);
        rt
    }

    /// Ends the call, and returns its code. An error goes to the handler of `subject`.
    #[inline(always)]
    pub fn leave(self, subject: Option<Int>, result: Result<()>) -> Int {
        match result {
            Ok(()) if !GLOBAL.threaded.load(Relaxed) => SUCCESS,
            result => self.leave_slowly(subject, result),
        }
    }

    #[cold]
    fn leave_slowly(mut self, subject: Option<Int>, result: Result<()>) -> Int {
        let code = result.map_or_else(|error| raise(&mut self, subject, error), |()| SUCCESS);
        if self.waiter.threaded {
            // This call may have finished what another thread sleeps for.
            self.transport.doorbell().ring_after_fence();
        }
        self.unlock();
        code
    }

    fn unlock(&mut self) {
        if GLOBAL.threaded.load(Relaxed) {
            // SAFETY: this thread has locked the mutex.
            unsafe { libc::pthread_mutex_unlock(GLOBAL.mutex.get()) };
        }
    }

    /// Makes every call an error, until `resume`.
    pub fn finish(&mut self) {
        GLOBAL.direct.store(false, Relaxed);
        GLOBAL.finished.store(true, Release);
    }
}

// SAFETY: the state is lent only through `deref` and `deref_mut`.
unsafe impl Unlock for Runtime {
    fn unlocked<T>(&mut self, work: impl FnOnce() -> T + Send) -> T {
        let call = self.call;
        self.unlock();
        let result = work();
        lock();
        self.call = call;
        result
    }
}

impl std::ops::Deref for Runtime {
    type Target = State;

    #[inline(always)]
    fn deref(&self) -> &State {
        // SAFETY: `enter` has seen the state installed, and no other `Runtime` is in use.
        unsafe { (*GLOBAL.state.get()).assume_init_ref() }
    }
}

impl std::ops::DerefMut for Runtime {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut State {
        // SAFETY: as in `deref`.
        unsafe { (*GLOBAL.state.get()).assume_init_mut() }
    }
}
