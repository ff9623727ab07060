//! Access to the program's buffers and windows.
//!
//! The program's buffers may overlap, and other processes write to windows at any time, so no Rust
//! reference ever points into them. Each type here is instead a permission: making one from an
//! address is `unsafe`, and using one is safe and checked against its bounds.
//!
//! | Memory | Read | Read and write |
//! |---|---|---|
//! | a call's address, count and datatype, unchecked | `BufferArgs` | `BufferArgsMut` |
//! | elements of a datatype | `Buffer` | `BufferMut` |
//! | one run of bytes | `View` | `ViewMut` |
//!
//! `PeerBuffer` and `PeerView` name memory in another process, for `transport` to reach.

mod arguments;
mod buffer;
mod copy;
mod file;
mod peer;
mod view;

pub use arguments::{BufferArgs, BufferArgsMut};
pub use buffer::{Buffer, BufferMut, IN_PLACE, STAGE};
pub use peer::{PeerBuffer, PeerView};
pub use view::{Located, Scalar, View, ViewMut};
