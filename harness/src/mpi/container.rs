//! An MPI that lives in a container.

use std::path::PathBuf;

use serde::Serialize;

use crate::exec::Environment;
use crate::model::shell_line;

const LIBRARIES: &str = "MPIREPRO_CONTAINER_LIBRARIES";

#[derive(Clone, Debug, Serialize)]
pub struct Container {
    /// A script that runs its arguments inside.
    pub enter: PathBuf,
    /// Otherwise the launcher is the host's, and each rank enters by itself.
    pub holds_launcher: bool,
}

impl Container {
    /// The body of [`Self::enter`]. Container runtimes replace the loader's variables, so the
    /// job's own are carried across as arguments.
    pub fn entry_line(mut wrapper: Vec<String>) -> String {
        const INSIDE: &str = r#"[ -z "$1" ] || export LD_LIBRARY_PATH="$1${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
[ -z "$2" ] || export LD_PRELOAD="$2"
shift 2
exec "$@""#;
        wrapper.extend(["/bin/sh", "-c", INSIDE, "sh"].map(String::from));
        let wrapper = shell_line(wrapper);
        format!(
            "preload=$LD_PRELOAD\nunset LD_PRELOAD\nexec {wrapper} \"${LIBRARIES}\" \"$preload\" \"$@\""
        )
    }

    /// Passes in the library folders that the job added, and none of the host's own.
    pub fn pass_libraries(env: &mut Environment) {
        let inherited = std::env::var("LD_LIBRARY_PATH").unwrap_or_default();
        let all = env.get("LD_LIBRARY_PATH").unwrap_or_default();
        let added = all.strip_suffix(&inherited).unwrap_or(&all);
        env.set(LIBRARIES, added.trim_end_matches(':'));
    }
}
