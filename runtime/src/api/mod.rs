//! The bodies of MPI's functions, by chapter of the standard. Each checks its arguments and calls
//! safe Rust. `exports` has their entry points, which `functions.txt` describes.

#![allow(
    non_snake_case,
    clippy::too_many_arguments,
    reason = "the standard sets the signatures"
)]

use crate::abi::{CallName, Int, SUCCESS};
use crate::datatype::Integer;
use crate::error::Result;
use crate::handle::{Handle, Object};
use crate::report;
use crate::state::{self, Runtime};
use convert::{IntegerOut, Integers};
use pointer::{Address, ConstAddress, In, Out, StatusOut, Text, TextOut};

/// Defines MPI functions, each under one name or several. The body gives a `Result<()>`, and errors
/// go to the first communicator, window, file or session among the arguments.
///
/// The first parameter is `rt`, or `objects` for a function that needs only the tables of objects.
macro_rules! entry {
    ($(fn $($name:ident)|+ ($($parameters:tt)*) $body:block)+) => {
        $(entry!(@names [$($name)+] ($($parameters)*) $body);)+
    };
    (@names [$($name:ident)+] $parameters:tt $body:block) => {
        $(entry!(@define $name $parameters $body);)+
    };
    (@define $name:ident ($first:ident $(, $argument:ident: $type:ty)* $(,)?) $body:block) => {
        #[inline(never)]
        pub(super) fn $name($($argument: $type),*) -> Int { entry!(@enter $name $first [$($argument)*] $body) }
    };
    (@enter $name:ident $first:ident [$($argument:ident)*] $body:block) => {
        $crate::api::enter(&stringify!($name), None $(.or($crate::api::Argument::subject(&$argument)))*, |runtime| {
            let $first = entry!(@borrow $first runtime);
            $body
        })
    };
    (@borrow objects $runtime:ident) => { &mut $runtime.objects };
    (@borrow $rt:ident $runtime:ident) => { $runtime };
}

/// Defines MPI functions that have a fast path. The first block gives `None` to leave the call to
/// the second, which also sees the first's `let`. Being a function of its own, the second costs the
/// fast path no registers.
macro_rules! fast_entry {
    ($(fn $name:ident($rt:ident $(, $argument:ident: $type:ty)* $(,)?)
        { $(let $pattern:pat = $value:expr;)? $fast:expr } else $general:block
    )+) => {$(
        #[inline(never)]
        pub(super) extern "C" fn $name($($argument: $type),*) -> Int {
            #[inline(always)]
            fn fast($rt: &mut Runtime, $($argument: $type),*) -> Option<()> { $(let $pattern = $value;)? $fast }

            #[inline(never)]
            extern "C" fn general($($argument: $type),*) -> Int {
                entry!(@enter $name $rt [$($argument)*] {
                    // With threads, the fast path had to wait for the mutex.
                    if $rt.waiter.threaded && $rt.fast_paths && fast($rt, $($argument),*).is_some() { return Ok(()); }
                    $(let $pattern = $value;)?
                    $general
                })
            }

            // SAFETY: as in `enter`.
            match unsafe { Runtime::enter_directly(&stringify!($name)) }.and_then(|mut rt| fast(&mut rt, $($argument),*)) {
                Some(()) => $crate::abi::SUCCESS,
                None => general($($argument),*),
            }
        }
    )+};
}

/// Defines MPI functions that need no `State`, and so work at any time and on any thread.
macro_rules! anytime {
    ($(fn $name:ident($($argument:ident: $type:ty),* $(,)?) $body:block)+) => {$(
        #[inline(never)]
        pub(super) fn $name($($argument: $type),*) -> $crate::abi::Int {
            $crate::api::run_stateless(&stringify!($name), || $body)
        }
    )+};
}

mod attribute;
mod buffer;
mod collective;
mod comm;
mod convert;
mod datatype;
mod environment;
mod error_handling;
mod exports;
mod file;
mod fortran;
mod info;
mod one_sided;
mod pack;
mod partitioned;
mod point_to_point;
mod pointer;
mod request;
mod session;
mod status;
mod topology;

/// Runs the body of an MPI function, whose errors go to the handler of the object `subject`.
/// Only an entry point calls this, and only while it has no `Runtime`.
#[inline(always)]
fn enter(
    call: CallName,
    subject: Option<Int>,
    body: impl FnOnce(&mut Runtime) -> Result<()>,
) -> Int {
    // SAFETY: the program has just called MPI, and answers for its thread level.
    let mut rt = unsafe { Runtime::enter(call) };
    let result = body(&mut rt);
    rt.leave(subject, result)
}

fn run_stateless(call: CallName, body: impl FnOnce() -> Result<()>) -> Int {
    body().map_or_else(|error| raise_stateless(call, error), |()| SUCCESS)
}

#[cold]
fn raise_stateless(call: CallName, error: crate::error::Error) -> Int {
    if !state::is_running() {
        report::fatal(&error, call);
    }
    enter(call, None, |_| Err(error))
}

trait Argument {
    /// The argument's handle, if it names an object that has an error handler.
    #[inline(always)]
    fn subject(&self) -> Option<Int> {
        None
    }
}

impl<T: Object> Argument for Handle<T> {
    #[inline(always)]
    fn subject(&self) -> Option<Int> {
        T::HANDLES_ERRORS.then_some(self.0)
    }
}

impl Argument for Int {}
impl Argument for i64 {}
impl Argument for isize {}
impl Argument for Address {}
impl Argument for ConstAddress {}
impl Argument for StatusOut {}
impl Argument for Integer {}
impl Argument for Integers {}
impl Argument for IntegerOut {}
impl Argument for Text {}
impl Argument for TextOut {}
impl<T> Argument for In<T> {}
impl<T> Argument for Out<T> {}
impl<T> Argument for Option<T> {}

/// The handle of a communicator, window or session that a call frees.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Freed<T>(Out<T>);

impl<T: Object> Argument for Freed<Handle<T>> {
    fn subject(&self) -> Option<Int> {
        self.0.get().ok().map(|handle| handle.0)
    }
}

/// What every file of entry points uses.
mod prelude {
    pub(super) use super::Freed;
    pub(super) use super::convert::{IntegerOut, Integers};
    pub(super) use super::pointer::{
        Address, BufferAddress, ConstAddress, In, Out, StatusOut, Text, TextOut,
    };
    pub use crate::abi::{Aint, Count, Int, Status, UNDEFINED};
    pub(crate) use crate::always_available::{self, tables};
    pub use crate::comm::CommHandle;
    pub use crate::datatype::TypeHandle;
    pub use crate::error::{Result, length};
    pub use crate::handle::Handle;
    pub use crate::objects::Objects;
    pub use crate::request::RequestHandle;
    pub use crate::session::SessionHandle;
    pub use crate::state::Runtime;
    pub use crate::window::WindowHandle;

    pub type GroupHandle = Handle<crate::group::Group>;
    pub type ErrhandlerHandle = Handle<always_available::Handler>;
    pub type InfoHandle = Handle<crate::info::Info>;
    pub type OpHandle = Handle<crate::op::Op>;
    /// A `void *` through which a call stores a pointer.
    pub type PointerOut = Out<usize>;

    /// A number as an `int`, or `MPI_UNDEFINED` if there is none or it does not fit.
    pub fn or_undefined(number: Option<usize>) -> Int {
        let number = number.and_then(|number| number.try_into().ok());
        number.unwrap_or(UNDEFINED)
    }
}
