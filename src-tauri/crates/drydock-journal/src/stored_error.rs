//! Why an operation's last attempt failed, as its record has it.

use drydock_base::api::Error;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// It stays JSON until it is shown, so that a kind which only a newer Drydock knows is kept.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct StoredError(Value);

impl From<Error> for StoredError {
    fn from(error: Error) -> Self {
        Self(serde_json::to_value(error).unwrap_or_default())
    }
}

impl StoredError {
    /// None if its kind is unknown.
    pub fn to_error(&self) -> Option<Error> {
        Error::deserialize(&self.0).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_kind_is_not_shown_and_is_written_back() {
        let newer = r#"{"code":"from-a-later-release","tag":"red"}"#;
        let stored: StoredError = serde_json::from_str(newer).unwrap();
        assert_eq!(stored.to_error(), None);
        assert_eq!(serde_json::to_string(&stored).unwrap(), newer);
        assert_eq!(StoredError::from(Error::StalePlan).to_error(), Some(Error::StalePlan));
    }
}
