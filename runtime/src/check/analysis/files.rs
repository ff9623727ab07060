//! Finds conflicting accesses to a file (MPI 4.1 section 14.6.1).
//!
//! Accesses through one handle are consistent if one is complete before the other begins, and those
//! from one opening also in atomic mode. Otherwise a write must be followed by a sync of its handle,
//! which happens before a sync of the other handle, which comes before the other access.

use super::access::{Access, Conflict, Kind};
use super::clock::{Actor, Clock};
use super::findings::Finding;
use super::ranges::Ranges;
use super::{Analysis, Map};
use crate::check::event::{Bytes, FileUse, OperationId, Site};
use crate::comm::ContextId;
use crate::group::Process;
use std::rc::Rc;

type Name = (Process, OperationId);

#[derive(Default)]
pub struct Files {
    contents: Map<u64, Ranges<Vec<Record>>>,
    handles: Map<(Process, ContextId), Handle>,
    pending: Map<Name, Record>,
}

struct Handle {
    synced: Clock,
    /// The writes since then.
    writes: Vec<Rc<Access>>,
}

#[derive(Clone)]
struct Record(Rc<Access>, FileUse);

impl PartialEq for Record {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Analysis {
    pub(super) fn sync_file(&mut self, process: Process, actor: Actor, opening: ContextId) {
        let clock = &mut self.threads[actor.0 as usize].clock;
        let handle = Handle {
            synced: clock.clone(),
            writes: Vec::new(),
        };
        for write in self
            .files
            .handles
            .insert((process, opening), handle)
            .into_iter()
            .flat_map(|it| it.writes)
        {
            write.complete(clock);
        }
        clock.tick();
    }

    pub(super) fn issue_on_file(
        &mut self,
        name @ (process, id): Name,
        actor: Actor,
        site: Site,
        file: FileUse,
    ) {
        let access = Rc::new(Access::new(
            Kind::File(file),
            site,
            process,
            actor,
            Some(id),
        ));
        self.files.pending.insert(name, Record(access, file));
    }

    pub(super) fn cover_file(&mut self, name @ (process, _): Name, actor: Actor, bytes: Bytes) {
        let Files {
            contents,
            handles,
            pending,
        } = &mut self.files;
        let new @ Record(access, file) = &pending[&name];
        let (now, synced) = (
            &self.threads[actor.0 as usize].clock,
            &handles[&(process, file.opening)].synced,
        );
        contents
            .entry(file.file)
            .or_default()
            .update(bytes.start..bytes.end, |piece, records| {
                records.retain(|Record(earlier, old)| {
                    let is_same_opening = old.opening == file.opening;
                    let is_own =
                        is_same_opening && earlier.process == process && earlier.landed.get();
                    // A read that is over cannot see a later write, with or without a sync.
                    let is_ordered =
                        is_own || earlier.precedes(if old.writes { synced } else { now });
                    let is_atomic = is_same_opening && old.is_atomic && file.is_atomic;
                    if (old.writes || file.writes) && !is_ordered && !is_atomic {
                        let conflict = if Rc::ptr_eq(earlier, access) {
                            Conflict::Overlap
                        } else {
                            Conflict::Race
                        };
                        let (earlier, later, offsets) =
                            (earlier.clone(), access.clone(), Some(piece.clone()));
                        self.findings.add(Finding {
                            earlier,
                            later,
                            conflict,
                            start: piece.start,
                            offsets,
                        });
                    }
                    !is_ordered || old.writes && !file.writes
                });
                records.push(new.clone());
            });
    }

    pub(super) fn complete_on_file(&mut self, name @ (process, _): Name, actor: Actor) {
        let Record(access, file) = self
            .files
            .pending
            .remove(&name)
            .expect("an access is completed once");
        access.landed.set(true);
        match self.files.handles.get_mut(&(process, file.opening)) {
            Some(handle) if file.writes => handle.writes.push(access),
            _ => access.complete(&self.threads[actor.0 as usize].clock),
        }
    }
}
