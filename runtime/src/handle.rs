//! Handles, and the tables that give them meaning.

use crate::abi::Int;
use crate::error::{Error, Result, violation};
use crate::rules::Rule;
use std::marker::PhantomData;

/// The bits of a handle that index its table. The rest name its kind, as in MPICH.
const INDEX: u32 = (1 << 26) - 1;
const USER_MADE: u32 = 0xc000_0000;

/// Something that a program names by a handle.
pub trait Object {
    const NULL: u32;
    const NOUN: &str;
    const RULE: &Rule;
    /// Whether the object has an error handler.
    const HANDLES_ERRORS: bool = false;
}

#[repr(transparent)]
pub struct Handle<T>(pub Int, PhantomData<fn() -> T>);

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T> PartialEq for Handle<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T: Object> Handle<T> {
    pub const NULL: Self = Self::new(T::NULL);

    pub const fn new(bits: u32) -> Self {
        Self(bits as Int, PhantomData)
    }

    pub fn is_null(self) -> bool {
        self == Self::NULL
    }

    /// Whether these bits are, or were, a handle of this kind.
    pub fn is_of_kind(bits: Int) -> bool {
        bits as u32 & !(USER_MADE | INDEX) == T::NULL
    }

    pub fn is_predefined(self) -> bool {
        self.0 as u32 & USER_MADE != USER_MADE
    }

    #[inline]
    fn index(self) -> usize {
        (self.0 as u32 & INDEX) as usize
    }

    #[cold]
    pub fn invalid(self) -> Error {
        let noun = T::NOUN;
        let text = match self.is_null() {
            true => format_args!("the {noun} is the null handle"),
            false => format_args!("{:#x} is no {noun}, or one that was freed", self.0),
        };
        violation(T::RULE, text)
    }
}

pub struct Table<T> {
    slots: Vec<Option<(Int, T)>>,
    vacant: Vec<u32>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self {
            slots: Vec::new(),
            vacant: Vec::new(),
        }
    }
}

impl<T: Object> Table<T> {
    /// Keeps the first places for predefined objects that come and go.
    pub fn reserving(places: usize) -> Self {
        let mut table = Self::default();
        table.slots.resize_with(places, || None);
        table
    }

    pub fn undefine(&mut self, handle: Handle<T>) {
        self.slots[handle.index()] = None;
    }

    /// Adds a predefined object. These come before any other.
    pub fn define(&mut self, handle: Handle<T>, value: T) {
        if self.slots.len() <= handle.index() {
            self.slots.resize_with(handle.index() + 1, || None);
        }
        self.slots[handle.index()] = Some((handle.0, value));
    }

    #[inline]
    pub fn insert(&mut self, value: T) -> Handle<T> {
        self.insert_with(|_| value)
    }

    #[inline]
    pub fn insert_with(&mut self, make: impl FnOnce(Handle<T>) -> T) -> Handle<T> {
        let index = self.vacant.pop().unwrap_or_else(|| {
            invariant!(self.slots.len() < INDEX as usize);
            self.slots.push(None);
            self.slots.len() as u32 - 1
        });
        let handle = Handle::new(USER_MADE | T::NULL | index);
        self.slots[index as usize] = Some((handle.0, make(handle)));
        handle
    }

    #[inline]
    pub fn find(&self, handle: Handle<T>) -> Option<&T> {
        match self.slots.get(handle.index()) {
            Some(Some((bits, value))) if *bits == handle.0 => Some(value),
            _ => None,
        }
    }

    #[inline]
    pub fn get(&self, handle: Handle<T>) -> Result<&T> {
        self.find(handle).ok_or_else(|| handle.invalid())
    }

    #[inline]
    pub fn get_mut(&mut self, handle: Handle<T>) -> Result<&mut T> {
        match self.slots.get_mut(handle.index()) {
            Some(Some((bits, value))) if *bits == handle.0 => Ok(value),
            _ => Err(handle.invalid()),
        }
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.slots.iter().flatten().map(|(_, value)| value)
    }

    /// Removes an object that the program made.
    #[inline]
    pub fn remove(&mut self, handle: Handle<T>) -> Result<T> {
        self.get(handle)?;
        if handle.is_predefined() {
            let text = format_args!("a predefined {} cannot be freed", T::NOUN);
            return Err(violation(T::RULE, text));
        }
        self.vacant.push(handle.index() as u32);
        let slot = self.slots[handle.index()].take();
        Ok(slot.expect("the handle was found").1)
    }
}

/// For handles that the runtime itself holds, and so knows to be live.
impl<T: Object> std::ops::Index<Handle<T>> for Table<T> {
    type Output = T;

    #[inline]
    fn index(&self, handle: Handle<T>) -> &T {
        self.find(handle)
            .expect("the runtime holds only live handles")
    }
}

impl<T: Object> std::ops::IndexMut<Handle<T>> for Table<T> {
    #[inline]
    fn index_mut(&mut self, handle: Handle<T>) -> &mut T {
        self.get_mut(handle)
            .expect("the runtime holds only live handles")
    }
}

/// Declares a type to be an `Object`.
macro_rules! object {
    ($type:ty, $null:literal, $noun:literal, $rule:ident $(, $handles_errors:ident)?) => {
        impl $crate::handle::Object for $type {
            const NULL: u32 = $null;
            const NOUN: &str = $noun;
            const RULE: &$crate::rules::Rule = &$crate::rules::$rule;
            $(const $handles_errors: bool = true;)?
        }
    };
}
pub(crate) use object;
