//! A request as a record keeps it until it is replayed.

use drydock_base::api::Request;
use drydock_base::versioned::UnknownFields;
use serde::{Deserialize, Serialize};
use serde_json::json;

/// The fields are kept as they were stored, so a record can be read, cancelled and erased without
/// knowing the feature that queued it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct StoredRequest(UnknownFields);

impl StoredRequest {
    pub fn of(request: &Request) -> Self {
        Self(json!(request).as_object().cloned().unwrap_or_default())
    }

    /// A request with an unknown option is left to the Drydock that queued it. Without the option,
    /// it might do more than the user asked. The error says what is unknown.
    pub fn to_request(&self) -> Result<Request, String> {
        let request = serde_json::from_value(json!(self.0)).map_err(|error| error.to_string())?;
        let understood = Self::of(&request).0;
        for (key, value) in &self.0 {
            if !value.is_null() && !understood.contains_key(key) {
                return Err(format!("unknown option `{key}`"));
            }
        }
        Ok(request)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    use serde_json::Value;

    use super::*;

    /// A change to `Request` that this notices needs a migration in `to_request`.
    #[test]
    fn every_kind_of_request_reads_back_as_it_was_stored() {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..");
        let folders = fs::read_dir(root.join("tests/stored")).unwrap();
        let files = folders.map(|folder| folder.unwrap().path().join("requests.jsonl"));
        let lines: String = files.filter_map(|file| fs::read_to_string(file).ok()).collect();
        for line in lines.lines() {
            let stored: Value = line.parse().unwrap();
            let file: StoredRequest = serde_json::from_value(stored["replaying"].clone()).unwrap();
            let request = file.to_request().unwrap();
            let again = StoredRequest::of(&request);
            assert_eq!(json!({"action": request.action(), "replaying": again}), stored);
        }
        let declared = fs::read_to_string(root.join("ui/src/api/generated/Request.ts")).unwrap();
        let kinds: Vec<_> = declared.split(r#""action": "#).skip(1).collect();
        assert!(!kinds.is_empty());
        for kind in kinds.into_iter().filter_map(|rest| rest.split('"').nth(1)) {
            assert!(lines.contains(&format!(r#""replaying":{{"action":"{kind}""#)), "{kind}");
        }
    }
}
