//! Drydock's own rows in the home's `cordis.patch.yml`. Each lies between two comments, and is
//! added and removed as text, so that every other byte of the user's file stays.

use std::fs;
use std::ops::Range;
use std::path::PathBuf;

use saphyr_parser::{Event, Marker, Parser};

use crate::{At, FileError, Home, files};

pub const FILE_NAME: &str = "cordis.patch.yml";

#[derive(Debug, thiserror::Error)]
pub enum PatchError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{detail}")]
    NotEditable { path: PathBuf, detail: String },
}

impl Home {
    /// The text that [`Self::set_own_row`] wrote for `name`.
    pub(crate) fn own_row(&self, name: &str) -> Option<String> {
        let text = fs::read_to_string(self.root().join(FILE_NAME)).ok()?;
        Some(text[section(&text, name)?].to_owned())
    }

    /// Adds, replaces or removes the plugin row `name`, given as a YAML mapping on one line.
    pub(crate) fn set_own_row(&self, name: &str, row: Option<&str>) -> Result<(), PatchError> {
        let path = self.root().join(FILE_NAME);
        // A link into the user's dotfiles stays one.
        let path = dunce::canonicalize(&path).unwrap_or(path);
        let before = fs::read_to_string(&path).if_exists(&path)?;
        let after = edit(before.as_deref(), name, row)
            .map_err(|detail| PatchError::NotEditable { path: path.clone(), detail })?;
        if after == before {
            return Ok(());
        }
        let Some(after) = after else { return Ok(files::remove(&path)?) };
        let permissions = path.metadata().map(|file| file.permissions());
        files::replace(&path, after.as_bytes())?;
        Ok(permissions.map_or(Ok(()), |kept| fs::set_permissions(&path, kept)).at(&path)?)
    }
}

/// None stands for no file.
fn edit(file: Option<&str>, name: &str, row: Option<&str>) -> Result<Option<String>, String> {
    let (mark, text) = match file.map(|text| (text.strip_prefix('\u{feff}'), text)) {
        Some((Some(text), _)) => ("\u{feff}", Some(text)),
        other => ("", other.map(|(_, text)| text)),
    };
    let rest = text.map(|text| without(text, name)).transpose()?.flatten();
    let edited = match row {
        Some(row) => Some(with(rest.as_deref(), name, row)?),
        None => rest,
    };
    Ok(edited.map(|text| format!("{mark}{text}")))
}

fn without(text: &str, name: &str) -> Result<Option<String>, String> {
    let Some(section) = section(text, name) else { return Ok(Some(text.to_owned())) };
    let own = lines_of(&text[section.clone()]).into_iter().filter(|line| !line.trim().is_empty());
    if own.count() != 3 {
        return Err(format!("the lines between the comments `{name}` have been edited"));
    }
    let rest = [&text[..section.start], &text[section.end..]].concat();
    let is_bare = |line: &str| line.trim().is_empty() || line.trim_start().starts_with('#');
    Ok(match rest.trim() {
        "" => None,
        // DSH does not start with a file of only comments.
        _ if lines_of(&rest).into_iter().all(is_bare) => Some(format!("{}\n[]\n", rest.trim_end())),
        _ => Some(rest),
    })
}

/// The row goes first, so that the user's own rows can still change it.
fn with(text: Option<&str>, name: &str, row: &str) -> Result<String, String> {
    let newline = if text.is_some_and(|text| text.contains("\r\n")) { "\r\n" } else { "\n" };
    let section = |indent: &str, entry: String| {
        [format!("# >>> {name}"), entry, format!("# <<< {name}")]
            .map(|line| format!("{indent}{line}{newline}"))
            .concat()
    };
    let Some(text) = text else { return Ok(section("", format!("- {{insert: [{row}]}}"))) };
    if values_of(text, "id").iter().any(|id| id.starts_with(name)) {
        return Err(format!("it has a row `{name}` outside Drydock's comments"));
    }
    let start = list_start(text)?;
    let lines = lines_of(text);
    let Some((line, above)) = lines.get(..start.line()).and_then(<[_]>::split_last) else {
        return Err("the start of its list cannot be found".to_owned());
    };
    let length = |lines: &[&str]| lines.iter().map(|line| line.len()).sum::<usize>();
    let (at, section) = match line.char_indices().nth(start.col()) {
        Some((bracket, '[')) => {
            (length(above) + bracket + 1, section("  ", format!("{{insert: [{row}]}},")))
        }
        _ => {
            // Above the comments of the first row, which may be Drydock's other one.
            let comments = above.iter().rev().take_while(|line| line.trim_start().starts_with('#'));
            let indent = &line[..line.len() - line.trim_start_matches(' ').len()];
            let at = length(&above[..above.len() - comments.count()]);
            (at, section(indent, format!("- {{insert: [{row}]}}")))
        }
    };
    let edited = [&text[..at], &section, &text[at..]].concat();
    list_start(&edited).map(|_| edited)
}

/// From the spaces before the first comment to the end of the second one's line.
fn section(text: &str, name: &str) -> Option<Range<usize>> {
    let start = text[..text.find(&format!("# >>> {name}"))?].trim_end_matches(' ').len();
    let last = start + text[start..].find(&format!("# <<< {name}"))?;
    Some(start..last + lines_of(&text[last..]).first()?.len())
}

/// Each with its end, which to YAML is LF, CRLF or a lone CR.
fn lines_of(mut text: &str) -> Vec<&str> {
    let mut lines = Vec::new();
    while !text.is_empty() {
        let end = match text.find(['\r', '\n']) {
            Some(at) if text[at..].starts_with("\r\n") => at + 2,
            Some(at) => at + 1,
            None => text.len(),
        };
        let (line, rest) = text.split_at(end);
        lines.push(line);
        text = rest;
    }
    lines
}

/// A patch is one YAML list of mappings. Says where that starts, or else what is wrong.
pub fn list_start(yaml: &str) -> Result<Marker, String> {
    let (mut depth, mut lists) = (0, Vec::new());
    for event in Parser::new_from_str(yaml) {
        let (event, span) = event.map_err(|error| error.to_string())?;
        match (depth, &event) {
            (0, Event::SequenceStart(..)) => lists.push(span.start),
            (0, Event::MappingStart(..) | Event::Scalar(..)) => {
                return Err("it is not a list".to_owned());
            }
            (1, Event::SequenceStart(..) | Event::Scalar(..)) => {
                return Err(format!("the entry on line {} is not a mapping", span.start.line()));
            }
            _ => {}
        }
        match event {
            Event::SequenceStart(..) | Event::MappingStart(..) => depth += 1,
            Event::SequenceEnd | Event::MappingEnd => depth -= 1,
            _ => {}
        }
    }
    match lists[..] {
        [start] => Ok(start),
        _ => Err("it is not one list; an empty patch is written []".to_owned()),
    }
}

/// Every text that `yaml` gives to `key`, at any depth.
pub fn values_of(yaml: &str, key: &str) -> Vec<String> {
    let (mut values, mut follows_key) = (Vec::new(), false);
    for (event, _) in Parser::new_from_str(yaml).map_while(Result::ok) {
        let scalar = if let Event::Scalar(text, ..) = event { Some(text) } else { None };
        let is_key = !follows_key && scalar.as_deref() == Some(key);
        values.extend(scalar.filter(|_| follows_key).map(String::from));
        follows_key = is_key;
    }
    values
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(file: Option<String>, name: &str, row: Option<&str>) -> Option<String> {
        edit(file.as_deref(), name, row).unwrap()
    }

    fn ids(file: &Option<String>) -> Vec<String> {
        let text = file.as_deref().unwrap().trim_start_matches('\u{feff}');
        list_start(text).unwrap();
        values_of(text, "id")
    }

    #[test]
    fn rows_come_and_go_in_any_order_and_leave_every_byte() {
        let files = [
            "[]",
            "# 没有插件\n[] # yet\n",
            r#"[{"id": "own", "config": {"a": [1]}}]"#,
            "--- [\n  {id: own},\n]\n",
            "- id: own",
            "# why\r# 为什么\r\r- id: own\r",
            "# why\r[{id: own}]\n",
            "\u{feff}# 我的设置\r\n\r\n# why\r\n- id: own\r\n  disabled: !!js \"1 > 2\"\r\n",
            "%YAML 1.2\n---\n  - id: own\n    text: |+\n      kept\n\n...\n",
        ];
        for file in files.map(|text| Some(text.to_owned())).into_iter().chain([None]) {
            let mut both = set(file.clone(), "one", Some("{id: one-old}"));
            both = set(both, "two", Some("{id: two}"));
            both = set(both, "one", Some("{id: one-new}"));
            assert_eq!(ids(&both)[..2], ["one-new", "two"], "{both:?}");
            for [first, second] in [["one", "two"], ["two", "one"]] {
                let half = set(both.clone(), first, None);
                assert!(ids(&half)[0].starts_with(second), "{half:?}");
                assert_eq!(set(half, second, None), file);
            }
        }
    }

    #[test]
    fn what_the_user_adds_later_stays_and_stays_valid() {
        let ours = set(None, "one", Some("{id: one}")).unwrap();
        let remove = |added| set(Some(format!("{ours}{added}").replace('\n', "\r\n")), "one", None);
        assert_eq!(remove("- id: own\n").unwrap(), "- id: own\r\n");
        assert_eq!(remove("# soon\n").unwrap(), "# soon\n[]\n");
    }

    #[test]
    fn a_file_that_is_broken_or_has_our_row_edited_is_left_alone() {
        let edited = "# >>> one\n- {insert: [{id: one}]}\n- id: own\n# <<< one\n";
        for file in ["- a: [", "# nothing\n", "a: 1", "- insert: [{id: one-1}]", edited] {
            assert!(edit(Some(file), "one", Some("{id: one}")).is_err(), "{file}");
        }
        assert!(edit(Some(edited), "one", None).is_err());
    }
}
