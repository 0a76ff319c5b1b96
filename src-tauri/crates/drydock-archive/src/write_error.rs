//! Why writing a log, or an entry of a ZIP, stopped.

use std::path::Path;

use drydock_base::api::Error;
use dsh_log::BuildError;

pub enum WriteError {
    Build(BuildError),
    Other(Error),
}

impl From<BuildError> for WriteError {
    fn from(error: BuildError) -> Self {
        Self::Build(error)
    }
}

impl From<std::io::Error> for WriteError {
    fn from(error: std::io::Error) -> Self {
        Self::Build(error.into())
    }
}

impl From<Error> for WriteError {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl WriteError {
    /// `out` is the file that session `id` was being written to.
    pub fn explain(self, id: &str, out: &Path) -> Error {
        match self {
            Self::Build(BuildError::Invalid(finding)) => {
                Error::Unrepairable { id: id.to_owned(), detail: finding.detail }
            }
            Self::Build(BuildError::Io(error)) => Error::io(out, &error),
            Self::Other(error) => error,
        }
    }
}
