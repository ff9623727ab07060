//! The entry points. Each hands its arguments to the function of its name, without any `_c`.

use super::convert::{FilePointer, FromC};
use super::point_to_point::MessageHandle;
use super::prelude::*;
use super::{
    attribute::*, buffer::*, collective::*, comm::*, datatype::*, environment::*, error_handling::*,
};
use super::{
    file::*, info::*, one_sided::*, pack::*, partitioned::*, point_to_point::*, request::*,
    session::*, status::*, topology::*,
};
use crate::callback::*;
use crate::objects::Key;
use crate::report;

/// Exports a function as `MPI_NAME` and `PMPI_NAME`. Neither calls the other, so a profiling layer
/// that replaces one sees each call once.
macro_rules! export {
    (fn $name:ident $parameters:tt -> $result:ty $body:block) => {
        const _: () = {
            #[unsafe(export_name = stringify!($name))]
            extern "C" fn exported $parameters -> $result $body

            #[unsafe(export_name = concat!("P", stringify!($name)))]
            extern "C" fn profiled $parameters -> $result $body
        };
    };
}

/// Exports a function that ends the job with its name, whatever the error handler, so that no program
/// mistakes it for having worked. A second symbol lets the harness tell that without a run.
macro_rules! unsupported {
    ($name:ident) => {
        export!(
            fn $name() -> Int {
                report::unsupported(stringify!($name))
            }
        );
        const _: () = {
            #[unsafe(export_name = concat!("mpirepro_lacks_", stringify!($name)))]
            static MARK: u8 = 0;
        };
    };
}

include!(concat!(env!("OUT_DIR"), "/entry_points.rs"));

// The standard defines this as doing nothing, for a profiling layer to replace.
export!(
    fn MPI_Pcontrol(_level: Int) -> Int {
        crate::abi::SUCCESS
    }
);

/// `mpi.h` has these as macros, and programs that were built for a recent MPICH call them.
macro_rules! identities {
    ($($name:ident)+) => { $(export!(fn $name(handle: Int) -> Int { handle });)+ };
}

identities! {
    MPI_Comm_c2f MPI_Comm_f2c MPI_Errhandler_c2f MPI_Errhandler_f2c MPI_Group_c2f MPI_Group_f2c
    MPI_Info_c2f MPI_Info_f2c MPI_Message_c2f MPI_Message_f2c MPI_Op_c2f MPI_Op_f2c MPI_Request_c2f MPI_Request_f2c
    MPI_Session_c2f MPI_Session_f2c MPI_Type_c2f MPI_Type_f2c MPI_Win_c2f MPI_Win_f2c
}
