//! The files of a project: which go into an archive, and how they are described there.

mod exclusions;
mod listing;
mod packed;
mod planned_names;

pub use self::exclusions::{check_patterns, is_unfit_to_receive};
pub use self::listing::{FileListing, FileRules};
pub use self::packed::{Attribute, Attributes, PackedFile, PackedFolder};
pub use self::planned_names::PlannedNames;
