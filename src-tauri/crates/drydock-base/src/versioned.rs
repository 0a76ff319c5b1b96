//! The JSON files that Drydock keeps. Each carries a version number.

use std::path::Path;

use dsh_home::{At, files};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::api::{Error, Result};

const VERSION: u32 = 1;

#[derive(Serialize)]
struct Versioned<'a, T> {
    version: u32,
    #[serde(flatten)]
    body: &'a T,
}

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let Some(value) = read_json(path)? else { return Ok(None) };
    if value["version"] != VERSION {
        return Err(bad(path, format!("its version is {}, not {VERSION}", value["version"])));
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

pub fn to_text(body: &impl Serialize) -> std::io::Result<Vec<u8>> {
    Ok(serde_json::to_vec_pretty(&Versioned { version: VERSION, body })?)
}

pub fn write(path: &Path, body: &impl Serialize) -> Result<()> {
    Ok(files::replace(path, &to_text(body).at(path)?)?)
}
