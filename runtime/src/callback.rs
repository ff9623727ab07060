//! The program's own functions, which the runtime calls back.
//!
//! Only C can make these values. A callback may call MPI, so each runs with the state unlocked.

use crate::abi::{Int, SUCCESS, Status};
use crate::datatype::TypeHandle;
use crate::error::{Result, failure};
use crate::memory::{Buffer, BufferMut};

/// A call's exclusive access to the rank's state.
///
/// # Safety
/// Every borrow of the state comes from the implementor, so none is alive inside `unlocked`.
pub unsafe trait Unlock {
    /// Runs `work` while other calls may enter. `Send` keeps it from the objects that the state shares.
    fn unlocked<T>(&mut self, work: impl FnOnce() -> T + Send) -> T;
}

macro_rules! function_pointers {
    ($($name:ident = $type:ty;)+) => {$(
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $name($type);
    )+};
}

function_pointers! {
    ErrorFunction = unsafe extern "C" fn(*mut Int, *mut Int, ...);
    ReduceFunction = unsafe extern "C" fn(usize, usize, *mut Int, *mut TypeHandle);
    CopyFunction = unsafe extern "C" fn(Int, Int, usize, usize, *mut usize, *mut Int) -> Int;
    DeleteFunction = unsafe extern "C" fn(Int, Int, usize, usize) -> Int;
    QueryFunction = unsafe extern "C" fn(usize, *mut Status) -> Int;
    FreeFunction = unsafe extern "C" fn(usize) -> Int;
    CancelFunction = unsafe extern "C" fn(usize, Int) -> Int;
}

fn check(code: Int, callback: &str) -> Result<()> {
    match code {
        SUCCESS => Ok(()),
        code => Err(failure(code, format!("{callback} returned {code}"))),
    }
}

impl ErrorFunction {
    pub fn call(self, rt: &mut impl Unlock, mut object: Int, mut code: Int) {
        // SAFETY: the program gave this function as an error handler.
        rt.unlocked(|| unsafe { self.0(&mut object, &mut code) });
    }
}

impl ReduceFunction {
    /// `right = left op right`, where both hold elements of `datatype`.
    pub fn call(
        self,
        rt: &mut impl Unlock,
        left: &Buffer,
        right: &BufferMut,
        mut datatype: TypeHandle,
    ) {
        let mut count = right.count.min(left.count) as Int;
        let (left, right) = (left.address, right.address);
        // SAFETY: the program gave this function for buffers of this type.
        rt.unlocked(|| unsafe { self.0(left, right, &mut count, &mut datatype) });
    }
}

/// The functions of an attribute key, and the program's `extra_state` for them.
#[derive(Clone, Copy)]
pub struct AttributeCallbacks {
    pub copy: Option<CopyFunction>,
    pub delete: Option<DeleteFunction>,
    pub extra: usize,
}

impl AttributeCallbacks {
    /// The value for the duplicate of `object`, if it is to have one.
    pub fn copy(
        self,
        rt: &mut impl Unlock,
        object: Int,
        key: Int,
        value: usize,
    ) -> Result<Option<usize>> {
        let (mut copied, mut keep) = (0, 0);
        if let Some(CopyFunction(copy)) = self.copy {
            // SAFETY: the program gave this function for this key.
            let call = || unsafe { copy(object, key, self.extra, value, &mut copied, &mut keep) };
            check(rt.unlocked(call), "an attribute's copy function")?;
        }
        Ok((keep != 0).then_some(copied))
    }

    pub fn delete(self, rt: &mut impl Unlock, object: Int, key: Int, value: usize) -> Result<()> {
        self.delete.map_or(Ok(()), |DeleteFunction(delete)| {
            // SAFETY: the program gave this function for this key.
            let code = rt.unlocked(|| unsafe { delete(object, key, value, self.extra) });
            check(code, "an attribute's delete function")
        })
    }
}

/// The functions of a generalized request, and the program's `extra_state` for them.
#[derive(Clone, Copy)]
pub struct RequestCallbacks {
    pub query: Option<QueryFunction>,
    pub free: Option<FreeFunction>,
    pub cancel: Option<CancelFunction>,
    pub extra: usize,
}

impl RequestCallbacks {
    const NOUN: &str = "a generalized request's callback";

    pub fn query(self, rt: &mut impl Unlock, status: &mut Status) -> Result<()> {
        self.query.map_or(Ok(()), |QueryFunction(query)| {
            // SAFETY: the program gave this function for this request.
            let code = rt.unlocked(|| unsafe { query(self.extra, status) });
            check(code, Self::NOUN)
        })
    }

    pub fn free(self, rt: &mut impl Unlock) {
        if let Some(FreeFunction(free)) = self.free {
            // SAFETY: as in `query`.
            rt.unlocked(|| unsafe { free(self.extra) });
        }
    }

    pub fn cancel(self, rt: &mut impl Unlock, is_complete: bool) -> Result<()> {
        self.cancel.map_or(Ok(()), |CancelFunction(cancel)| {
            // SAFETY: as in `query`.
            let code = rt.unlocked(|| unsafe { cancel(self.extra, is_complete.into()) });
            check(code, Self::NOUN)
        })
    }
}
