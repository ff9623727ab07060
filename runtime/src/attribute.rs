//! The attributes that are cached on a communicator, window or datatype (MPI 4.1 section 7.7).

use crate::abi::Int;
use std::cell::RefCell;

/// Keys and values, oldest first.
pub type Attributes = RefCell<Vec<(Int, usize)>>;

/// The kinds of object, named as in `MPI_Comm_create_keyval` and its kin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Owner {
    Comm,
    Win,
    Type,
    /// These two have error handlers, and no attributes.
    File,
    Session,
}

/// An object that has attributes: its kind, its handle and the attributes.
#[derive(Clone, Copy)]
pub struct Holder<'a>(pub Owner, pub Int, pub &'a Attributes);
