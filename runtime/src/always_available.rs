//! The objects that a program may use before `MPI_Init`, after `MPI_Finalize`, and from any thread
//! at any thread level (MPI 4.1 section 11.4.1).

use crate::abi::{Int, class};
use crate::attribute::Owner;
use crate::callback::ErrorFunction;
use crate::error::{Errhandler, Result};
use crate::handle::{Handle, Table, object};
use crate::info::Info;
use crate::world::World;
use std::sync::{LazyLock, Mutex, MutexGuard};

object!(Handler, 0x1400_0000, "error handler", INVALID_ERRHANDLER);

pub const ERRORS_ARE_FATAL: Handle<Handler> = Handle::new(0x5400_0000);
pub const ERRORS_RETURN: Handle<Handler> = Handle::new(0x5400_0001);
pub const ERRORS_ABORT: Handle<Handler> = Handle::new(0x5400_0003);

/// The codes that the program adds follow `MPI_ERR_LASTCODE`.
const FIRST_ADDED_CODE: Int = 0x4000_0000;

/// What the handle of an error handler names.
#[derive(Clone, Copy)]
pub enum Handler {
    Predefined(Errhandler),
    User(ErrorFunction, Owner),
}

/// An error class or code of the program's. A class is its own class.
#[derive(Clone)]
pub struct AddedError {
    pub class: Int,
    pub text: Vec<u8>,
}

pub struct Tables {
    pub infos: Table<Info>,
    pub errhandlers: Table<Handler>,
    /// By code. `None` once removed.
    added_errors: Vec<Option<AddedError>>,
}

/// Locks the tables. The guard must be gone before a call waits, or calls the program back.
pub fn tables() -> MutexGuard<'static, Tables> {
    static TABLES: LazyLock<Mutex<Tables>> = LazyLock::new(|| {
        let mut errhandlers = Table::default();
        errhandlers.define(ERRORS_ARE_FATAL, Handler::Predefined(Errhandler::Fatal));
        errhandlers.define(ERRORS_RETURN, Handler::Predefined(Errhandler::Return));
        errhandlers.define(ERRORS_ABORT, Handler::Predefined(Errhandler::Abort));
        Mutex::new(Tables {
            infos: Info::predefined(World::launched_size()),
            errhandlers,
            added_errors: Vec::new(),
        })
    });
    TABLES.lock().expect("a panic aborts")
}

/// The hints in an info argument, which may be `MPI_INFO_NULL`.
pub fn hints(info: Handle<Info>) -> Result<Info> {
    match info.is_null() {
        true => Ok(Info::default()),
        false => tables().infos.get(info).cloned(),
    }
}

impl Tables {
    /// The value of `MPI_LASTUSEDCODE`.
    pub fn last_used_code(&self) -> Int {
        FIRST_ADDED_CODE - 1 + self.added_errors.len() as Int
    }

    /// Adds a code of this class, or else a class.
    pub fn add_error(&mut self, class: Option<Int>) -> Int {
        let code = self.last_used_code() + 1;
        let (class, text) = (class.unwrap_or(code), Vec::new());
        self.added_errors.push(Some(AddedError { class, text }));
        code
    }

    pub fn added_error(&mut self, code: Int) -> Result<&mut AddedError> {
        let index = code.wrapping_sub(FIRST_ADDED_CODE) as usize;
        match self.added_errors.get_mut(index) {
            Some(Some(entry)) => Ok(entry),
            _ => bail!(
                INVALID_ARGUMENT,
                "{code} is no error code that the program added"
            ),
        }
    }

    /// The class and text of any error code.
    pub fn explain(&mut self, code: Int) -> Result<AddedError> {
        if (0..=class::LAST).contains(&code) {
            let text = class::describe(code).into();
            return Ok(AddedError { class: code, text });
        }
        let found = self.added_error(code).cloned();
        found.map_err(|_| broken!(INVALID_ARGUMENT, "{code} is no error code"))
    }

    pub fn remove_error(&mut self, code: Int, is_class: bool) -> Result<()> {
        let noun = if is_class { "class" } else { "code" };
        let entry = self.added_error(code)?;
        ensure!(
            (entry.class == code) == is_class,
            INVALID_ARGUMENT,
            "{code} is not from MPI_Add_error_{noun}"
        );
        ensure!(
            entry.text.is_empty(),
            INVALID_ARGUMENT,
            "{code} still has a string"
        );
        let entries = self.added_errors.iter().flatten();
        ensure!(
            entries.filter(|it| it.class == code).count() <= 1,
            INVALID_ARGUMENT,
            "the class {code} still has error codes"
        );
        self.added_errors[(code - FIRST_ADDED_CODE) as usize] = None;
        while self.added_errors.pop_if(|last| last.is_none()).is_some() {}
        Ok(())
    }
}
