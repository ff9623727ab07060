//! Error handlers, classes and codes (MPI 4.1 sections 9.3 to 9.5).

use super::prelude::*;
use crate::abi;
use crate::always_available::{ERRORS_ABORT, ERRORS_ARE_FATAL, ERRORS_RETURN, Handler};
use crate::attribute::Owner;
use crate::callback::ErrorFunction;
use crate::error::{Errhandler, failure};
use crate::file::FileHandle;
use crate::state;
use std::cell::Cell;

/// The handler to set on this kind of object.
pub fn handler_for(handle: ErrhandlerHandle, owner: Owner) -> Result<Errhandler> {
    match *tables().errhandlers.get(handle)? {
        Handler::Predefined(handler) => Ok(handler),
        Handler::User(_, kind) if kind == owner => Ok(Errhandler::User(handle.0)),
        _ => bail!(
            INVALID_ERRHANDLER,
            "the error handler was made for another kind of object"
        ),
    }
}

/// Sends the errors of `work` to this handler, for the object with this handle.
pub fn handled_by(handler: (Int, Errhandler), work: impl FnOnce() -> Result<()>) -> Result<()> {
    work().map_err(|mut error| {
        error.handler = Some(handler);
        error
    })
}

fn file_handler(objects: &Objects, file: FileHandle) -> Result<&Cell<Errhandler>> {
    match file.is_null() {
        true => Ok(&objects.file_errhandler),
        false => Ok(&objects.files.get(file)?.errhandler),
    }
}

/// The four calls for one kind of object. `$handler` finds an object's.
macro_rules! handlers {
    ($owner:ident, $handle:ty, |$objects:ident, $object:ident| $handler:expr, [$create:ident, $set:ident, $get:ident, $call:ident]) => {
        anytime! {
            fn $create(function: Option<ErrorFunction>, handler: Out<ErrhandlerHandle>) {
                let function = function.ok_or_else(|| broken!(INVALID_ARGUMENT, "the function is null"))?;
                handler.set(tables().errhandlers.insert(Handler::User(function, Owner::$owner)))
            }
        }
        entry! {
            fn $set(rt, $object: $handle, handler: ErrhandlerHandle) {
                let $objects = &rt.objects;
                $handler.set(handler_for(handler, Owner::$owner)?);
                Ok(())
            }
            fn $get(rt, $object: $handle, handler: Out<ErrhandlerHandle>) {
                let $objects = &rt.objects;
                handler.set(match $handler.get() {
                    Errhandler::Fatal => ERRORS_ARE_FATAL,
                    Errhandler::Abort => ERRORS_ABORT,
                    Errhandler::Return => ERRORS_RETURN,
                    Errhandler::User(handle) => Handle::new(handle as u32),
                })
            }
            fn $call(rt, $object: $handle, code: Int) {
                let ($objects, mut error) = (&rt.objects, failure(code, format!("the program raised error code {code}")));
                error.handler = Some(($object.0, $handler.get()));
                state::raise(rt, None, error);
                Ok(())
            }
        }
    };
}

handlers! { Comm, CommHandle, |objects, comm| objects.comms.get(comm)?.errhandler, [
    MPI_Comm_create_errhandler, MPI_Comm_set_errhandler, MPI_Comm_get_errhandler, MPI_Comm_call_errhandler
]}
handlers! { Win, WindowHandle, |objects, win| objects.windows.get(win)?.errhandler, [
    MPI_Win_create_errhandler, MPI_Win_set_errhandler, MPI_Win_get_errhandler, MPI_Win_call_errhandler
]}
handlers! { File, FileHandle, |objects, file| file_handler(objects, file)?, [
    MPI_File_create_errhandler, MPI_File_set_errhandler, MPI_File_get_errhandler, MPI_File_call_errhandler
]}
handlers! { Session, SessionHandle, |objects, session| objects.sessions.get(session)?.errhandler, [
    MPI_Session_create_errhandler, MPI_Session_set_errhandler, MPI_Session_get_errhandler, MPI_Session_call_errhandler
]}

pub(super) use MPI_Comm_create_errhandler as MPI_Errhandler_create;
pub(super) use MPI_Comm_get_errhandler as MPI_Errhandler_get;
pub(super) use MPI_Comm_set_errhandler as MPI_Errhandler_set;

anytime! {
    fn MPI_Error_class(code: Int, class: Out<Int>) {
        class.set(tables().explain(code)?.class)
    }
    fn MPI_Error_string(code: Int, text: TextOut, written: Out<Int>) {
        written.set(text.set(&tables().explain(code)?.text, abi::MAX_ERROR_STRING)?)
    }
    fn MPI_Add_error_class(class: Out<Int>) {
        class.set(tables().add_error(None))
    }
    fn MPI_Add_error_code(class: Int, code: Out<Int>) {
        code.set(tables().add_error(Some(class)))
    }
    fn MPI_Add_error_string(code: Int, text: Text) {
        tables().added_error(code)?.text = text.bytes()?.into();
        Ok(())
    }
    fn MPI_Remove_error_class(class: Int) {
        tables().remove_error(class, true)
    }
    fn MPI_Remove_error_code(code: Int) {
        tables().remove_error(code, false)
    }
    fn MPI_Remove_error_string(code: Int) {
        tables().added_error(code).map(|entry| entry.text.clear())
    }
    fn MPI_Errhandler_free(handler: Out<ErrhandlerHandle>) {
        // The entry stays: objects that use the handler give its handle out again.
        tables().errhandlers.get(handler.get()?)?;
        handler.set(Handle::NULL)
    }
}
