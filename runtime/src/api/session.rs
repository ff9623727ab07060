//! Sessions (MPI 4.1 section 11.3).

use super::comm::give_group;
use super::error_handling::handler_for;
use super::prelude::*;
use crate::attribute::Owner;
use crate::group::Group;
use crate::info::{Info, MEMORY_KINDS};
use crate::lifecycle;
use crate::session::{self, PROCESS_SETS, Session};

fn process_set(rt: &Runtime, session: SessionHandle, name: Text) -> Result<Group> {
    rt.objects.sessions.get(session)?;
    let mut group = session::process_set(name.bytes()?, &rt.transport.world, rt.transport.me)?;
    group.session = Some(session.0);
    Ok(group)
}

anytime! {
    fn MPI_Session_init(info: InfoHandle, handler: ErrhandlerHandle, session: Out<SessionHandle>) {
        always_available::hints(info)?;
        let (session, errhandler) = (session.checked()?, handler_for(handler, Owner::Session)?.into());
        // The first to start MPI fixes the thread level, and a later session may need the highest.
        lifecycle::open(&"MPI_Session_init", true)?;
        super::enter(&"MPI_Session_init", None, |rt| session.set(rt.objects.sessions.insert(Session { errhandler })));
        Ok(())
    }
}

entry! {
    fn MPI_Session_finalize(rt, session: Freed<SessionHandle>) {
        lifecycle::finalize_session(rt, session.0.get()?)?;
        session.0.set(Handle::NULL)
    }
    fn MPI_Session_get_info(rt, session: SessionHandle, info: Out<InfoHandle>) {
        rt.objects.sessions.get(session)?;
        let level = if rt.waiter.threaded { "MPI_THREAD_MULTIPLE" } else { "MPI_THREAD_SERIALIZED" };
        info.set(tables().infos.insert(Info::of(&[("thread_level", level), MEMORY_KINDS])))
    }
    fn MPI_Session_get_num_psets(objects, session: SessionHandle, info: InfoHandle, count: Out<Int>) {
        objects.sessions.get(session).and(always_available::hints(info))?;
        count.set(PROCESS_SETS.len() as Int)
    }
    fn MPI_Session_get_nth_pset(objects, session: SessionHandle, info: InfoHandle, index: Int, room: Out<Int>, name: TextOut) {
        objects.sessions.get(session).and(always_available::hints(info))?;
        let set = PROCESS_SETS.get(index as usize).ok_or_else(|| broken!(INVALID_ARGUMENT, "there is no process set number {index}"))?;
        name.set_and_measure(set.as_bytes(), room)
    }
    fn MPI_Session_get_pset_info(rt, session: SessionHandle, name: Text, info: Out<InfoHandle>) {
        let size = process_set(rt, session, name)?.len().to_string();
        info.set(tables().infos.insert(Info::of(&[("mpi_size", &size)])))
    }
    fn MPI_Group_from_session_pset(rt, session: SessionHandle, name: Text, group: Out<GroupHandle>) {
        let set = process_set(rt, session, name)?;
        give_group(&mut rt.objects, set, group)
    }
}
