//! The buffers of buffered mode, for the process, a communicator or a session (MPI 4.1 section 3.6).

use super::prelude::*;
use crate::p2p::buffered::{self, PROCESS};

/// The four calls for one kind of owner, which is checked in `$table`.
macro_rules! buffer_calls {
    ($attach:ident, $detach:ident, $flush:ident, $iflush:ident, $owner:expr $(, $handle:ident: $type:ty, $table:ident)?) => {
        entry! {
            fn $attach(rt $(, $handle: $type)?, buffer: Address, size: Count) {
                $(rt.objects.$table.get($handle)?;)?
                buffered::attach(rt, $owner, buffer.get(), size)
            }
            fn $detach(rt $(, $handle: $type)?, buffer: PointerOut, size: IntegerOut) {
                $(rt.objects.$table.get($handle)?;)?
                let (address, bytes) = buffered::detach(rt, $owner).unwrap_or((0, 0));
                buffer.set(address).and(size.set(bytes))
            }
            fn $flush(rt $(, $handle: $type)?) {
                $(rt.objects.$table.get($handle)?;)?
                buffered::flush(rt, $owner);
                Ok(())
            }
            fn $iflush(rt $(, $handle: $type)?, request: Out<RequestHandle>) {
                $(rt.objects.$table.get($handle)?;)?
                request.checked()?.set(buffered::begin_flush(rt, $owner))
            }
        }
    };
}

buffer_calls! { MPI_Buffer_attach, MPI_Buffer_detach, MPI_Buffer_flush, MPI_Buffer_iflush, PROCESS }
buffer_calls! {
    MPI_Comm_attach_buffer, MPI_Comm_detach_buffer, MPI_Comm_flush_buffer, MPI_Comm_iflush_buffer,
    comm.0, comm: CommHandle, comms
}
buffer_calls! {
    MPI_Session_attach_buffer, MPI_Session_detach_buffer, MPI_Session_flush_buffer, MPI_Session_iflush_buffer,
    session.0, session: SessionHandle, sessions
}
