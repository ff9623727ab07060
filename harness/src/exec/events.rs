//! What the layers below the command line have to say while they work.
//!
//! They emit events, and whoever owns the terminal subscribes and draws them.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

static SUBSCRIBER: OnceLock<fn(Event)> = OnceLock::new();

#[derive(Debug)]
pub enum Event<'a> {
    Note(&'a str),
    /// May be emitted many times, and is worth showing once.
    Warning(&'a str),
    /// A [`Task`] by its number, and then its label.
    Began(u64, Extent, &'a str),
    Relabelled(u64, &'a str),
    Advanced(u64),
    Ended(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Step,
    /// Long enough to deserve a line in a log.
    SlowStep,
    /// Items that are counted, with their total if it is known.
    Items(Option<u64>),
}

/// Only the first subscriber counts.
pub fn subscribe(subscriber: fn(Event)) {
    let _ = SUBSCRIBER.set(subscriber);
}

pub fn emit(event: Event) {
    if let Some(subscriber) = SUBSCRIBER.get() {
        subscriber(event);
    }
}

pub fn note(text: &str) {
    emit(Event::Note(text));
}

pub fn warn(text: &str) {
    emit(Event::Warning(text));
}

/// Work under way, until this is dropped.
#[derive(Debug)]
pub struct Task(u64);

impl Task {
    pub fn begin(extent: Extent, label: &str) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let number = NEXT.fetch_add(1, Ordering::Relaxed);
        emit(Event::Began(number, extent, label));
        Self(number)
    }

    pub fn counting(total: Option<u64>) -> Self {
        Self::begin(Extent::Items(total), "")
    }

    pub fn label(&self, label: &str) {
        emit(Event::Relabelled(self.0, label));
    }

    pub fn advance(&self) {
        emit(Event::Advanced(self.0));
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        emit(Event::Ended(self.0));
    }
}
