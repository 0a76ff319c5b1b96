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
    read_json(path)?.map(|value| of_json(value, path)).transpose()
}

/// Errors name `path`.
pub fn parse<T: FileFormat>(bytes: &[u8], path: &Path) -> Result<T> {
    of_json(serde_json::from_slice(bytes).map_err(|error| bad(path, error))?, path)
}

fn of_json<T: FileFormat>(mut value: Value, path: &Path) -> Result<T> {
    let version =
        value.as_object_mut().and_then(|it| it.shift_remove("version")).unwrap_or_default();
    if version != T::VERSION {
        return Err(bad(path, format!("its version is {version}, not {}", T::VERSION)));
    }
    serde_json::from_value(value).map_err(|error| bad(path, error))
}

/// Whatever its version.
pub fn read_json(path: &Path) -> Result<Option<Value>> {
    let Some(bytes) = std::fs::read(path).if_exists(path)? else { return Ok(None) };
    let text = str::from_utf8(&bytes).map_err(|_| bad(path, "it is not saved as UTF-8"))?;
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

/// For a large file that no person reads.
pub fn to_compact_text<T: FileFormat>(body: &T) -> std::io::Result<Vec<u8>> {
    Ok(serde_json::to_vec(&Versioned { version: T::VERSION, body })?)
}

pub fn write(path: &Path, body: &impl FileFormat) -> Result<()> {
    Ok(files::replace(path, &to_text(body).at(path)?)?)
}
