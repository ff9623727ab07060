//! The languages in which a reproducer can be written.

use std::fmt;
use std::path::Path;

/// Ordered so that a program of several languages is linked as the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Language {
    C,
    Cxx,
    Fortran,
    Rust,
}

impl Language {
    /// `None` for a header or any other file that is not compiled by itself.
    pub fn of_file(file: &str) -> Option<Self> {
        match Path::new(file).extension()?.to_str()? {
            "c" => Some(Self::C),
            "cpp" | "cc" | "cxx" | "C" => Some(Self::Cxx),
            "f90" | "F90" | "f" | "F" | "f08" | "F08" => Some(Self::Fortran),
            "rs" => Some(Self::Rust),
            _ => None,
        }
    }

    pub fn of_program(files: &[String]) -> Result<Self, String> {
        let languages = || files.iter().filter_map(|file| Self::of_file(file));
        match (languages().min(), languages().max()) {
            (Some(least), Some(Self::Rust)) if least != Self::Rust => {
                Err("Rust sources cannot be mixed with others".into())
            }
            (_, Some(language)) => Ok(language),
            _ => Err("`source` must name a .c, .cpp, .f90 or .rs file".into()),
        }
    }

    /// The system's compiler that an MPI's wrapper can call. Rust links through the C wrapper.
    pub fn compiler(self) -> &'static str {
        match self {
            Self::C | Self::Rust => "cc",
            Self::Cxx => "c++",
            Self::Fortran => "gfortran",
        }
    }

    pub fn debian_package(self) -> &'static str {
        match self {
            Self::C | Self::Rust => "gcc",
            Self::Cxx => "g++",
            Self::Fortran => "gfortran",
        }
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::C => "C",
            Self::Cxx => "C++",
            Self::Fortran => "Fortran",
            Self::Rust => "Rust",
        })
    }
}
