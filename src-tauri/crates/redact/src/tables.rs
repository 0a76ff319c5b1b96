//! Secrets in a column whose heading names them.

use std::sync::LazyLock;

use regex::Regex;

use crate::names::{Name, Sign};
use crate::values::{self, ValueContext};
use crate::{Finding, rule};

/// In a table as Markdown and database clients draw it.
pub fn find_in_drawn(text: &str) -> Vec<Finding> {
    let (mut found, mut columns, mut start) = (Vec::new(), None::<Vec<_>>, 0);
    if !text.contains('|') {
        return found;
    }
    for line in text.split_inclusive('\n') {
        if !line.trim_start().starts_with(['|', '+']) {
            columns = None;
        } else if let Some(columns) = &columns {
            for ((at, cell), name) in cells(line).zip(columns) {
                if let Some(name) = *name
                    && values::is_secret(name, cell, ValueContext::Unclear)
                {
                    found.push((start + at..start + at + cell.len(), name.kind));
                }
            }
        } else if line.contains('|') {
            columns = Some(cells(line).map(|(_, heading)| secret_named(heading)).collect());
        }
        start += line.len();
    }
    found
}

/// In the rows of an `INSERT` that lists its columns.
pub fn find_in_inserts(text: &str) -> Vec<Finding> {
    const FIELD: &str = r"'([^'\n]*)'|[A-Za-z0-9_.-]+(?:\([^()\n]*\))?";
    static FIELDS: LazyLock<Regex> = LazyLock::new(|| rule::compile(FIELD));
    static INSERT: LazyLock<Regex> = LazyLock::new(|| {
        let row = format!(r"\(\s*(?:(?:{FIELD})\s*,?\s*)+\)");
        rule::compile(&format!(
            r"(?:INTO|into) [!-'*-~]+ ?\((?<columns>[^()]+)\)\s*(?:VALUES|values)\s*(?<rows>(?:{row},?\s*)+)"
        ))
    });
    let mut found = Vec::new();
    if !text.contains("INSERT ") && !text.contains("insert into") {
        return found;
    }
    for insert in INSERT.captures_iter(text) {
        let Some(rows) = insert.name("rows") else { continue };
        let columns: Vec<_> = insert["columns"].split(',').map(secret_named).collect();
        for (field, name) in FIELDS.captures_iter(rows.as_str()).zip(columns.iter().cycle()) {
            if let (Some(string), Some(name)) = (field.get(1), *name)
                && values::is_secret(name, string.as_str(), ValueContext::Quoted)
            {
                found.push((rows.start() + string.start()..rows.start() + string.end(), name.kind));
            }
        }
    }
    found
}

fn secret_named(heading: &str) -> Option<Name> {
    Name::parse(heading).filter(|name| name.sign == Sign::Strong)
}

/// Each with its place in the line, and without its padding and emphasis.
fn cells(line: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut end = 0;
    line.split('|').map(move |cell| {
        let is_padding = |letter: char| letter.is_whitespace() || letter == '`';
        let inner = cell.trim_start_matches(is_padding).trim_start_matches("**");
        let at = end + cell.len() - inner.len();
        end += cell.len() + 1;
        (at, inner.trim_end_matches(is_padding).trim_end_matches("**"))
    })
}
