//! What the ranks that have opened a file together share.

use crate::error::Result;
use crate::heap::Mapping;
use crate::shm::spin::SpinMutex;
use crate::shm::{shared_structs, view};
use crate::world::World;
use std::sync::atomic::AtomicU64;

shared_structs! {
    pub struct Shared {
        /// The shared file pointer, in etypes.
        pub position: AtomicU64,
        /// Held for each access in atomic mode.
        pub atomicity: SpinMutex<u8>,
    }
}

pub struct Control(Mapping);

impl Control {
    pub const LENGTH: usize = size_of::<Shared>();

    /// Maps the range of the heap that one of the ranks has reserved for this.
    pub fn new(world: &World, offset: u64) -> Result<Self> {
        Mapping::new(world, offset, Self::LENGTH).map(Self)
    }

    /// Frees the page, for every rank.
    pub fn discard(&self) {
        self.0.discard();
    }
}

impl std::ops::Deref for Control {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        // SAFETY: the mapping lasts as long as this value, and nothing else uses the range.
        &(unsafe { view(self.0.address(), 1) })[0]
    }
}
