//! The driver: a job that stays alive, and runs the scenarios that it is sent.

use std::io::{ErrorKind, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::engine::Candidate;
use crate::engine::trial::{StoppingRule, Trial};
use crate::exec::interrupt::{self, Cancel};
use crate::model::{Context, Error, Failure, Question, Result};
use mpirepro_scenario::wire::{self, REPLY_BYTES, Reply};
use mpirepro_scenario::{Mismatch, Program};

const TICK: Timespec = Timespec {
    tv_sec: 0,
    tv_nsec: 10_000_000,
};

/// How a scenario went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Wrong(Mismatch),
    /// A crash, or an MPI error.
    Died,
    Hung,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Answer {
    Passed,
    /// A function that the MPI does not have.
    Lacking(String),
    Failed(Fault),
}

/// The thread that runs a driver's job. It gives why the job ended, unless it was told to.
pub struct JobThread(Arc<Cancel>, JoinHandle<Result<()>>);

pub struct Driver {
    /// By rank.
    links: Vec<UnixStream>,
    job: JobThread,
    pub scenarios: u64,
}

impl JobThread {
    pub fn has_ended(&self) -> bool {
        self.1.is_finished()
    }

    pub fn join(self) -> Result<()> {
        self.1.join().expect("a trial does not panic")
    }
}

impl Driver {
    /// `candidate` is the driver's program, with the listener's path as its first argument.
    pub fn start(
        candidate: Candidate,
        listener: &UnixListener,
        patience: Duration,
        deadline: Instant,
    ) -> Result<Self> {
        let (ranks, cancel) = (candidate.cell.variant.ranks.get(), Arc::<Cancel>::default());
        let shared = cancel.clone();
        let thread = std::thread::spawn(move || {
            let mut trial = Trial::new(&candidate, Question::KnownBug);
            trial.run_unless(&shared, StoppingRule::after_runs(1), |_, _| {})?;
            let ending = trial
                .last
                .map(|run| run.report.failure("the driver ended", 12));
            ending.map_or(Ok(()), Err)
        });
        let (job, started) = (JobThread(cancel, thread), Instant::now());
        let mut links = Vec::new();
        let mut accept = || {
            while links.len() < ranks as usize && !job.has_ended() {
                if interrupt::requested() || Instant::now() > deadline {
                    return Err(Error::Interrupted);
                }
                if started.elapsed() > patience {
                    return Err(
                        Failure::JobDidNotStart("its ranks did not all connect".into()).into(),
                    );
                }
                if poll(&mut [PollFd::new(listener, PollFlags::IN)], Some(&TICK)) == Ok(1) {
                    let ((mut link, _), mut rank) =
                        (listener.accept().cannot("accept a rank")?, [0; 4]);
                    link.read_exact(&mut rank).cannot("hear from a rank")?;
                    links.push((u32::from_ne_bytes(rank), link));
                }
            }
            Ok(())
        };
        let accepted = accept();
        if accepted.is_err() || job.has_ended() {
            job.0.set();
            return Err(accepted.and(job.join()).err().unwrap_or(Error::Interrupted));
        }
        links.sort_by_key(|(rank, _)| *rank);
        Ok(Self {
            links: links.into_iter().map(|(_, link)| link).collect(),
            job,
            scenarios: 0,
        })
    }

    /// Has the job end, without waiting for that.
    pub fn stop(self) -> JobThread {
        self.job.0.set();
        self.job
    }

    /// The answers end with the first death or hang, after which the driver is of no use.
    /// `patience` says how long a program may take.
    pub fn run(
        &mut self,
        programs: &[&Program],
        patience: impl Fn(&Program) -> Duration,
        deadline: Instant,
    ) -> Result<Vec<Answer>> {
        for (rank, link) in self.links.iter_mut().enumerate() {
            let mut batch = vec![0; 4];
            programs
                .iter()
                .for_each(|it| wire::encode(it, rank, &mut batch));
            let words = (batch.len() / 4 - 1) as u32;
            batch[..4].copy_from_slice(&words.to_ne_bytes());
            match link.write_all(&batch) {
                Err(cause) if cause.kind() == ErrorKind::BrokenPipe => {}
                written => written.cannot("reach a rank")?,
            }
        }
        let mut heard = vec![Vec::new(); self.links.len()];
        let (mut done, mut since) = (0, Instant::now());
        let fault = loop {
            let dead = self.listen(&mut heard);
            let count = |rank: usize| heard[rank].len() / REPLY_BYTES;
            let by_all = (0..heard.len()).map(count).min().unwrap_or(0);
            if by_all > done {
                (done, since) = (by_all, Instant::now());
            }
            if done == programs.len() {
                break None;
            } else if let Some(rank) = dead {
                done = count(rank).min(programs.len() - 1);
                break Some(Fault::Died);
            } else if since.elapsed() > patience(programs[done]) {
                break Some(Fault::Hung);
            } else if interrupt::requested() || Instant::now() > deadline {
                return Err(Error::Interrupted);
            }
        };
        self.scenarios += done as u64;
        let answer = |index: usize| {
            let replies = heard
                .iter()
                .flat_map(|bytes| bytes.chunks_exact(REPLY_BYTES).nth(index));
            match replies.map(Reply::decode).find(|it| *it != Reply::Passed) {
                Some(Reply::Lacking(at)) => {
                    Answer::Lacking(wire::function_at(programs[index], at).into())
                }
                Some(Reply::Wrong(mismatch)) => Answer::Failed(Fault::Wrong(mismatch)),
                _ => Answer::Passed,
            }
        };
        Ok((0..done)
            .map(answer)
            .chain(fault.map(Answer::Failed))
            .collect())
    }

    /// Adds what ranks have said. Gives a rank that has died.
    fn listen(&self, heard: &mut [Vec<u8>]) -> Option<usize> {
        let mut waits = Vec::from_iter(self.links.iter().map(|it| PollFd::new(it, PollFlags::IN)));
        poll(&mut waits, Some(&TICK)).ok()?;
        let mut bytes = [0; 4096];
        for (rank, _) in waits
            .iter()
            .enumerate()
            .filter(|it| !it.1.revents().is_empty())
        {
            match (&self.links[rank]).read(&mut bytes) {
                Ok(0) | Err(_) => return Some(rank),
                Ok(count) => heard[rank].extend(&bytes[..count]),
            }
        }
        None
    }
}
