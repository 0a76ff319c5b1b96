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
    let Some(text) = std::fs::read_to_string(path).if_exists(path)? else { return Ok(None) };
    let bad = |detail: String| Error::BadRecord { path: path.display().to_string(), detail };
    let value: Value = text
        .trim_start_matches('\u{feff}')
        .parse()
        .map_err(|error: serde_json::Error| bad(error.to_string()))?;
    if value["version"] != VERSION {
        return Err(bad(format!("its version is {}, not {VERSION}", value["version"])));
    }
    serde_json::from_value(value).map_err(|error| bad(error.to_string()))
}

pub fn write(path: &Path, body: &impl Serialize) -> Result<()> {
    let text = serde_json::to_vec_pretty(&Versioned { version: VERSION, body })
        .map_err(std::io::Error::from)
        .at(path)?;
    Ok(files::replace(path, &text)?)
}
