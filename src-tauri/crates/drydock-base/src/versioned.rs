//! The JSON files that Drydock keeps. Each kind has a version number of its own.

use std::path::Path;

use dsh_home::{At, files};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::api::{Error, Result};

/// The content of one kind of file.
pub trait FileFormat: Serialize + DeserializeOwned {
    /// Raise it when a release that passes over the new fields would do harm. That release then
    /// leaves the file alone.
    const VERSION: u32;
}

/// What a later Drydock has added to a file. It is written back as it was read.
pub type UnknownFields = Map<String, Value>;

#[derive(Serialize)]
struct Versioned<'a, T> {
    version: u32,
    #[serde(flatten)]
    body: &'a T,
}

pub fn read<T: FileFormat>(path: &Path) -> Result<Option<T>> {
    let Some(mut value) = read_json(path)? else { return Ok(None) };
    let version =
        value.as_object_mut().and_then(|it| it.shift_remove("version")).unwrap_or_default();
    if version != T::VERSION {
        return Err(bad(path, format!("its version is {version}, not {}", T::VERSION)));
    }
    serde_json::from_value(value).map_err(|error| bad(path, error))
}

/// Whatever its version.
pub fn read_json(path: &Path) -> Result<Option<Value>> {
    let Some(text) = std::fs::read_to_string(path).if_exists(path)? else { return Ok(None) };
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map(Some)
        .map_err(|error| bad(path, error))
}

fn bad(path: &Path, detail: impl ToString) -> Error {
    Error::BadRecord { path: path.display().to_string(), detail: detail.to_string() }
}

pub fn to_text<T: FileFormat>(body: &T) -> std::io::Result<Vec<u8>> {
    Ok(serde_json::to_vec_pretty(&Versioned { version: T::VERSION, body })?)
}

pub fn write(path: &Path, body: &impl FileFormat) -> Result<()> {
    Ok(files::replace(path, &to_text(body).at(path)?)?)
}
