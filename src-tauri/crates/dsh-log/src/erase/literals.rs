//! Where the strings of a row are, and which of them are text. The row may be cut short.

use std::ops::Range;

/// Keys whose values are words that DSH tells apart.
const WORD_KEYS: [&str; 5] = ["type", "role", "kind", "blockType", "op"];
/// Keys whose values name something, unless they are sentences. So does any that ends in `Id`.
const NAME_KEYS: &str = "id ids name model provider toolName mediaType agentPreset preset policy \
    mode reason source origin code status state outcome reasoningEffort action session location";
/// Keys whose values say where something is.
const PATH_KEYS: [&str; 5] = ["cwd", "path", "file", "folder", "home"];
/// Under these keys tools keep what they like, so all of it is text.
const FREE_KEYS: [&str; 2] = ["arguments", "meta"];

#[derive(Clone, PartialEq)]
pub enum LiteralRole {
    Text,
    /// Text that DSH may have cut short.
    Title,
    /// One of the pieces in which the block with this index was streamed.
    Piece(Vec<u8>),
    Name,
    Structure,
}

pub struct Literal {
    /// Without the quotes.
    pub range: Range<usize>,
    pub role: LiteralRole,
}

#[derive(Default)]
pub struct Literals<'a> {
    pub all: Vec<Literal>,
    /// The id of each attachment, and where its size stands.
    pub attachments: Vec<(&'a [u8], Range<usize>)>,
    pub row_type: &'a [u8],
}

/// What has been read of an object. The members of a list count as values of the list's key.
#[derive(Default)]
struct OpenObject<'a> {
    key: &'a str,
    is_free: bool,
    type_name: &'a [u8],
    index: &'a [u8],
    has_gaps: bool,
    /// Places in [`Literals::all`].
    possible_pieces: Vec<usize>,
    name: Option<usize>,
    attachment: Option<&'a [u8]>,
    size: Option<Range<usize>>,
}

impl<'a> Literals<'a> {
    pub fn of(row: &'a [u8]) -> Self {
        let (mut literals, mut at) = (Self::default(), 0);
        let (mut object, mut outer) = (OpenObject::default(), Vec::new());
        while let Some(byte) = row.get(at) {
            let start = at;
            at += 1;
            match byte {
                b'{' => {
                    let inner = OpenObject { is_free: object.holds_free(), ..Default::default() };
                    outer.push(std::mem::replace(&mut object, inner));
                }
                b'}' => {
                    literals.close(std::mem::replace(&mut object, outer.pop().unwrap_or_default()))
                }
                b'"' => {
                    let range = at..end_of_string(row, at);
                    at = row.len().min(range.end + 1);
                    if row[at..].trim_ascii_start().starts_with(b":") {
                        literals.add_key(&mut object, row, range);
                    } else {
                        literals.add_string(&mut object, row, range);
                    }
                }
                b'0'..=b'9' => {
                    at += row[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
                    literals.add_number(&mut object, row, start..at);
                }
                _ => {}
            }
            if outer.len() == 1 {
                literals.row_type = object.type_name;
            }
        }
        outer.into_iter().chain([object]).for_each(|object| literals.close(object));
        literals
    }

    fn add_key(&mut self, object: &mut OpenObject<'a>, row: &'a [u8], range: Range<usize>) {
        object.key = str::from_utf8(&row[range.clone()]).unwrap_or_default();
        object.has_gaps |= object.key == "dt";
        let role = if object.is_free { LiteralRole::Name } else { LiteralRole::Structure };
        self.all.push(Literal { range, role });
    }

    fn add_string(&mut self, object: &mut OpenObject<'a>, row: &'a [u8], range: Range<usize>) {
        let value = &row[range.clone()];
        match object.key {
            "type" => object.type_name = value,
            "name" => object.name = Some(self.all.len()),
            "attachmentId" => object.attachment = Some(value),
            "texts" | "args" | "text" | "argumentsDelta" => {
                object.possible_pieces.push(self.all.len());
            }
            _ => {}
        }
        let role = if object.holds_free() { LiteralRole::Text } else { role_of(object.key, value) };
        self.all.push(Literal { range, role });
    }

    fn add_number(&mut self, object: &mut OpenObject<'a>, row: &'a [u8], range: Range<usize>) {
        match object.key {
            "index" => object.index = &row[range],
            "bytes" => object.size = Some(range),
            // It may be a PIN, and the mark cannot stand in the place of a number.
            _ if object.is_free => self.all.push(Literal { range, role: LiteralRole::Name }),
            _ => {}
        }
    }

    fn close(&mut self, object: OpenObject<'a>) {
        if object.has_gaps || object.type_name.ends_with(b"-delta") {
            for piece in object.possible_pieces {
                self.all[piece].role = LiteralRole::Piece(object.index.to_vec());
            }
        }
        // An attachment's name is that of its file.
        if let (Some(name), Some(_)) = (object.name, object.attachment) {
            self.all[name].role = LiteralRole::Name;
        }
        self.attachments.extend(object.attachment.zip(object.size));
    }
}

impl OpenObject<'_> {
    fn holds_free(&self) -> bool {
        self.is_free || FREE_KEYS.contains(&self.key)
    }
}

fn role_of(key: &str, value: &[u8]) -> LiteralRole {
    let is_one_word = || !value.contains(&b' ');
    let names_something =
        || key.ends_with("Id") || key.ends_with("Ids") || NAME_KEYS.split(' ').any(|it| it == key);
    match key {
        // DSH's cache keeps a title under `val`.
        "title" | "val" => LiteralRole::Title,
        _ if WORD_KEYS.contains(&key) && is_one_word() => LiteralRole::Structure,
        _ if PATH_KEYS.contains(&key) || is_one_word() && names_something() => LiteralRole::Name,
        _ => LiteralRole::Text,
    }
}

/// Where the closing quote is, or else the row's end.
fn end_of_string(row: &[u8], mut at: usize) -> usize {
    while let Some(found) = row.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if row[at + found] == b'"' {
            return at + found;
        }
        at += found + 2;
    }
    row.len()
}
