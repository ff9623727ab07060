//! Moves bytes between ranks. It knows nothing of communicators, windows or requests.
//!
//! `Channels` carries packets. `PeerMemory` reads and writes another rank's private memory.

mod channels;
mod paths;
#[allow(unsafe_code)]
mod peer_memory;
mod tuner;

pub use channels::Channels;
pub use paths::SHARED_MAPPED_RUN;
pub use peer_memory::PeerMemory;

use crate::group::Process;
use crate::shm::doorbell::Doorbell;
use crate::world::World;

pub struct Transport {
    pub world: World,
    pub me: Process,
    pub channels: Channels,
    pub peer_memory: PeerMemory,
}

impl Transport {
    /// The doorbell on which this rank sleeps.
    pub fn doorbell(&self) -> &'static Doorbell {
        self.world.doorbell(self.me)
    }
}
