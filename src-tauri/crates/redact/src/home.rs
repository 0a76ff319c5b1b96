//! The user's directory, which holds their name.

use std::path::Path;

use regex::Regex;

use crate::SecretKind;
use crate::rule::Rule;

/// With either separator, also as JSON spells it.
pub fn rule(home: &Path) -> Option<Rule> {
    let home = home.to_str()?;
    let parts: Vec<_> = home.trim_end_matches(['/', '\\']).split(['/', '\\']).collect();
    let path: Vec<_> = parts.iter().map(|part| regex::escape(part)).collect();
    let path = path.join(r"(?:\\?/|\\{1,2})");
    let case = if home.starts_with('/') { "" } else { "(?i)" };
    let pattern =
        format!(r"{case}(?:^|\\[nrt]|[^A-Za-z0-9_.~])({path})(?:$|(?-u:\b)|[^A-Za-z0-9_])");
    let pattern = Regex::new(&pattern).ok().filter(|_| parts.len() > 1)?;
    Some(Rule::of(pattern, |_| Some(SecretKind::HomePath)))
}
