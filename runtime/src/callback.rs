//! The program's own functions, which the runtime calls back.
//!
//! Only C can make these values. A callback may call MPI, so each runs with the state unlocked.
//! The runtime is little-endian, so a pointer to a count or a file serves as one to an `int` too.

use crate::abi::{Aint, Count, Int, SUCCESS, Status, class};
use crate::datatype::{Basic, TypeHandle};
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
    ErrorFunction = unsafe extern "C" fn(*mut usize, *mut Int, ...);
    ReduceFunction = unsafe extern "C" fn(usize, usize, *mut Count, *mut TypeHandle);
    CopyFunction = unsafe extern "C" fn(Int, Int, usize, usize, *mut usize, *mut Int) -> Int;
    DeleteFunction = unsafe extern "C" fn(Int, Int, usize, usize) -> Int;
    QueryFunction = unsafe extern "C" fn(usize, *mut Status) -> Int;
    FreeFunction = unsafe extern "C" fn(usize) -> Int;
    CancelFunction = unsafe extern "C" fn(usize, Int) -> Int;
    ConversionFunction = unsafe extern "C" fn(usize, TypeHandle, Count, usize, Count, usize) -> Int;
    ExtentFunction = unsafe extern "C" fn(TypeHandle, *mut Aint, usize) -> Int;
}

const _: () = assert!(cfg!(target_endian = "little"));

/// The most elements that a callback is given at once, so that it may count them in an `int`.
pub const MOST_ELEMENTS: usize = Int::MAX as usize;

fn check(code: Int, callback: &str) -> Result<()> {
    match code {
        SUCCESS => Ok(()),
        code => Err(failure(code, format!("{callback} returned {code}"))),
    }
}

impl ErrorFunction {
    pub fn call(self, rt: &mut impl Unlock, mut object: usize, mut code: Int) {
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
        let total = right.count.min(left.count);
        for first in (0..total).step_by(MOST_ELEMENTS) {
            let count = MOST_ELEMENTS.min(total - first);
            let [left, right] = [left, right].map(|it| it.slice(first, count).address);
            // SAFETY: the program gave this function for buffers of this type.
            rt.unlocked(|| unsafe { self.0(left, right, &mut (count as Count), &mut datatype) });
        }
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

    pub fn free(self, rt: &mut impl Unlock) -> Result<()> {
        self.free.map_or(Ok(()), |FreeFunction(free)| {
            // SAFETY: as in `query`.
            check(rt.unlocked(|| unsafe { free(self.extra) }), Self::NOUN)
        })
    }

    pub fn cancel(self, rt: &mut impl Unlock, is_complete: bool) -> Result<()> {
        self.cancel.map_or(Ok(()), |CancelFunction(cancel)| {
            // SAFETY: as in `query`.
            let code = rt.unlocked(|| unsafe { cancel(self.extra, is_complete.into()) });
            check(code, Self::NOUN)
        })
    }
}

/// The functions of a data representation, and the program's `extra_state` for them.
#[derive(Clone, Copy)]
pub struct DatarepCallbacks {
    pub read: Option<ConversionFunction>,
    pub write: Option<ConversionFunction>,
    pub extent: ExtentFunction,
    pub extra: usize,
}

impl DatarepCallbacks {
    fn check(code: Int) -> Result<()> {
        check(code, "a data representation's function").map_err(|mut error| {
            error.class = class::CONVERSION;
            error
        })
    }

    /// The bytes that one element takes in a file.
    pub fn size_of(self, rt: &mut impl Unlock, basic: Basic) -> Result<usize> {
        let (datatype, mut extent) = (basic.handle(), 0);
        // SAFETY: the program gave this function for this representation.
        let call = || unsafe { self.extent.0(datatype, &mut extent, self.extra) };
        Self::check(rt.unlocked(call))?;
        let text = || format!("a data representation has no extent for {}", basic.name());
        usize::try_from(extent).map_err(|_| failure(class::VALUE_TOO_LARGE, text()))
    }

    /// Has `function` convert `count` predefined elements of `data`, from the element `first`. `file`
    /// holds exactly those. Whichever of the two the function writes is writable.
    pub fn convert(
        self,
        rt: &mut impl Unlock,
        function: ConversionFunction,
        (data, datatype): (&Buffer, TypeHandle),
        file: &Buffer,
        (first, count): (usize, usize),
    ) -> Result<()> {
        let (data, file, first, count) =
            (data.address, file.address, first as Count, count as Count);
        // SAFETY: as in `size_of`.
        Self::check(
            rt.unlocked(|| unsafe { function.0(data, datatype, count, file, first, self.extra) }),
        )
    }
}
