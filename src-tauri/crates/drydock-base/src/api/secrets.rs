//! Keys and passwords that conversations hold.

use std::fmt;

use serde::{Deserialize, Serialize, Serializer};
use ts_rs::TS;

use super::MaskedKind;

/// One distinct value, which it does not give away.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct Secret {
    /// It lasts as long as Drydock's cache folder.
    pub id: String,
    pub kind: MaskedKind,
    /// The ends of a long key. Of anything else, only dots.
    pub preview: String,
    /// Newest first. Some may be in the trash.
    pub session_ids: Vec<String>,
    /// Those of them that hold it only in an undo copy.
    pub only_in_versions_of: Vec<String>,
}

/// A secret on its way to being erased. It can be neither printed nor stored.
#[derive(Clone, PartialEq, Deserialize)]
pub struct SecretText(pub String);

impl fmt::Debug for SecretText {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("SecretText")
    }
}

impl Serialize for SecretText {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_none()
    }
}

/// Why a file keeps a secret that was to be erased, or may.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum WhySecretStays {
    InName,
    NotText,
    Damaged,
    /// Without it, DSH would refuse the log.
    WouldBreakLog,
    NewerFormat,
    DshRunning,
    SqliteStore,
    BehindLink,
    OthersBackup,
    /// In the snapshots of another computer, which erases it when it syncs.
    OtherComputer,
    Unreachable,
    /// It was there again, or still, when all was read back.
    StillThere,
}

impl From<dsh_log::erase::WhyTextStays> for WhySecretStays {
    fn from(obstacle: dsh_log::erase::WhyTextStays) -> Self {
        use dsh_log::erase::WhyTextStays;
        match obstacle {
            WhyTextStays::InName | WhyTextStays::InStructure => Self::InName,
            WhyTextStays::Binary => Self::NotText,
            WhyTextStays::Damaged => Self::Damaged,
        }
    }
}

impl WhySecretStays {
    pub fn at(self, path: &std::path::Path) -> super::Error {
        super::Error::SecretStays { path: path.display().to_string(), reason: self }
    }
}
