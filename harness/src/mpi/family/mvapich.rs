//! MVAPICH 4: MPICH's wrappers, launcher and messages under another name.

use super::{Traits, mpich};

pub const TRAITS: Traits = Traits {
    version_pattern: r"(?m)^MVAPICH2? Version\s*:\s*([0-9.]*[0-9](?:(?:a|b|rc)[0-9]*)?)",
    debian_packages: None,
    ..mpich::TRAITS
};
