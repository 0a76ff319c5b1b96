//! One file, or one member of an export, as the sources look at it.

mod archive;
mod database;
mod encoding;
mod places;
mod records;
mod values;

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde_json::Value;

use self::archive::ChatArchive;
pub use self::database::ChatDatabase;
use self::encoding::{decode, decode_loosely, read_text};
pub use self::records::InputRecord;
use self::records::Metered;
use crate::document::{Document, start_of};
use crate::json::{self, ChatJson};
use crate::{ChatError, Conversation, Original, Result, limits};

const START_BYTES: u64 = 4096;
/// A chat's first message can come after many other records.
const HEAD_RECORDS: usize = 200;
const HEAD_BYTES: usize = 1 << 20;
const HEAD_DEPTH: u32 = 6;
const MAX_ZIP_DEPTH: u32 = 2;
const ZSTD_MAGIC: [u8; 4] = [0x28, 0xB5, 0x2F, 0xFD];

pub struct Input<'a> {
    /// For a member of an export, the ZIP.
    pub path: &'a Path,
    /// Where anything is unpacked or copied.
    scratch: &'a Path,
    member: Option<(&'a ChatArchive, usize)>,
    pub modified_at: i64,
    /// Its first bytes, and those as text.
    pub start: Vec<u8>,
    pub opening: String,
    /// Its first JSON records, if it has any. Long lists in a large one are cut short.
    pub head: Vec<Value>,
    pub database: Option<ChatDatabase>,
    /// Why it has no head, though it starts as JSON does.
    fault: Cell<Option<ChatError>>,
}

impl Input<'_> {
    /// The file itself; or if it is a ZIP, each list of conversations in it, or else each of its files.
    pub fn each_in(path: &Path, scratch: &Path, visit: &mut dyn FnMut(&Input) -> Result) -> Result {
        Self::each_within(path, scratch, MAX_ZIP_DEPTH, visit)
    }

    fn each_within(
        path: &Path,
        scratch: &Path,
        depth: u32,
        visit: &mut dyn FnMut(&Input) -> Result,
    ) -> Result {
        // Sources find a chat's other files from where it really lies.
        let path = &dunce::canonicalize(path)?;
        let file = Input::new(path, scratch, None)?;
        if !file.start.starts_with(b"PK") {
            return visit(&file);
        }
        let archive = ChatArchive::open(path, scratch)?;
        if archive.chat_lists().next().is_none() && depth > 0 {
            let Some(folder) = archive::unpack(path, scratch)? else { return Ok(()) };
            // One bad file does not cost the others.
            let mut fault = Ok(());
            for file in crate::files_in(folder.path()) {
                match Self::each_within(&file, scratch, depth - 1, visit) {
                    Err(ChatError::Stopped) => return Err(ChatError::Stopped),
                    result => fault = fault.and(result),
                }
            }
            return fault;
        }
        archive
            .chat_lists()
            .try_for_each(|at| visit(&Input::new(path, scratch, Some((&archive, at)))?))?;
        archive.fault.map_or(Ok(()), Err)
    }

    /// Another file of the same chat.
    pub fn other<'a>(&'a self, path: &'a Path) -> Result<Input<'a>> {
        Input::new(path, self.scratch, None)
    }

    fn new<'a>(
        path: &'a Path,
        scratch: &'a Path,
        member: Option<(&'a ChatArchive, usize)>,
    ) -> Result<Input<'a>> {
        let metadata = path.metadata()?;
        // A pipe or a device would be waited for without end.
        if !metadata.is_file() {
            return Err(ChatError::Unrecognised);
        }
        let modified_at = jiff::Timestamp::try_from(metadata.modified()?).unwrap_or_default();
        let (start, opening, head, database, fault) = Default::default();
        let modified_at = modified_at.as_millisecond().max(0);
        let mut input =
            Input { path, scratch, member, modified_at, start, opening, head, database, fault };
        input.start = input.with_bytes(|bytes| Ok(read_up_to(bytes, START_BYTES)?))?;
        decode_loosely(&input.start[..]).read_to_string(&mut input.opening)?;
        if member.is_none() && input.start.starts_with(b"SQLite format 3\0") {
            input.database = Some(ChatDatabase::open(path, &input.start, scratch)?);
        } else if input.opening.trim_start().starts_with(['{', '[']) {
            input.read_head();
        }
        Ok(input)
    }

    fn read_head(&mut self) {
        let (mut head, mut bytes) = (Vec::new(), 0);
        let mut keep = |record: InputRecord| {
            if let InputRecord::Text(text) = record
                && let Ok(value) = start_of(text, HEAD_RECORDS, HEAD_DEPTH)
            {
                head.push(value);
                bytes += text.len();
            }
            let is_enough = head.len() >= HEAD_RECORDS || bytes > HEAD_BYTES && head.len() > 3;
            if is_enough { Err(ChatError::Stopped) } else { Ok(()) }
        };
        let result = self.with_bytes(|bytes| records::each(decode_loosely(bytes), &mut keep));
        self.fault.set(result.err().filter(|_| head.is_empty()));
        self.head = head;
    }

    /// For a file that no source claims: why, if that is because it cannot be read.
    pub fn fault(&self) -> Result {
        if encoding::is_wide_json(&self.opening) {
            return Err(ChatError::NotUtf8);
        }
        let is_blank = ["", "[]", "{}"].contains(&self.opening.trim());
        let is_chat = !is_blank && (self.member.is_some() || places::is_place_of_a_chat(self.path));
        let unknown = || ChatError::Damaged("it is in no format that Drydock knows".to_owned());
        match self.fault.take().or(is_chat.then(unknown)) {
            Some(error) => Err(self.blame_encoding(error)),
            None => Ok(()),
        }
    }

    /// Text in another encoding also breaks the JSON around it.
    fn blame_encoding(&self, error: ChatError) -> ChatError {
        let is_json = self.opening.trim_start().starts_with(['{', '[']);
        match error {
            ChatError::Damaged(_) if is_json && matches!(self.text(), Err(ChatError::NotUtf8)) => {
                ChatError::NotUtf8
            }
            error => error,
        }
    }

    /// Unpacked, if it is packed with zstd.
    pub fn with_bytes<T>(&self, read: impl FnOnce(&mut dyn BufRead) -> Result<T>) -> Result<T> {
        if let Some((archive, at)) = self.member {
            return archive.with_member(at, |member| read(&mut BufReader::new(member)));
        }
        let mut file = BufReader::with_capacity(1 << 16, File::open(self.path)?);
        if !file.fill_buf()?.starts_with(&ZSTD_MAGIC) {
            return read(&mut file);
        }
        let allowance = &Cell::new(self.max_unpacked()?);
        let text = zstd::Decoder::with_buffer(file)?;
        let result = read(&mut BufReader::new(Metered { text, allowance }));
        if allowance.get() == 0 { Err(limits::unpacks_too_far()) } else { result }
    }

    pub fn max_unpacked(&self) -> Result<u64> {
        Ok(limits::max_unpacked(self.path.metadata()?.len()))
    }

    pub fn text(&self) -> Result<String> {
        self.with_bytes(|bytes| read_text(decode(bytes)))
    }

    /// The members of an array, the lines of JSONL, or the one document.
    pub fn records(&self, visit: &mut dyn FnMut(InputRecord) -> Result) -> Result {
        let result = self.with_bytes(|bytes| records::each(decode(bytes), visit));
        result.map_err(|error| self.blame_encoding(error))
    }

    /// For a file of one chat: hands each record to `add`, with that chat, and accounts for it.
    pub fn chat(&self, add: impl FnMut(&mut Conversation, &Value)) -> Result<Conversation> {
        let mut chat = Conversation { original: self.original(), ..Conversation::default() };
        self.add_to(&mut chat, add).map(|()| chat)
    }

    /// Like [`Self::chat`], for a file that has only a part of `chat`.
    pub fn add_to(
        &self,
        chat: &mut Conversation,
        mut add: impl FnMut(&mut Conversation, &Value),
    ) -> Result {
        self.records(&mut |record| {
            if let InputRecord::Text(text) = record {
                match json::parse(text) {
                    Ok(value) => chat.record(&value, |chat| add(chat, &value)),
                    Err(_) => chat.unreadable_record(),
                }
            }
            limits::check_pieces(chat.pieces)
        })
    }

    fn original(&self) -> Option<Original> {
        self.member.is_none().then(|| Original::Files(vec![self.path.to_owned()]))
    }

    /// For a file with a chat in each record, whose messages are at `key`.
    pub fn chats(
        &self,
        key: &str,
        emit: crate::Sink,
        read: impl Fn(&mut Conversation, Document),
    ) -> Result {
        self.records(&mut |record| {
            let InputRecord::Text(text) = record else { return Ok(()) };
            let mut chat = Conversation::default();
            match Document::parse(text, key) {
                Ok(document) => read(&mut chat, document),
                Err(_) => chat.unreadable_record(),
            }
            chat.original = Some(Original::Records(text.to_owned()));
            emit(chat)
        })
    }

    pub fn first(&self) -> &Value {
        self.head.first().unwrap_or(&Value::Null)
    }

    /// Whether one of its first records has all of `keys`.
    pub fn has_record_with(&self, keys: &[&str]) -> bool {
        self.head.iter().any(|record| keys.iter().all(|key| record.has(key)))
    }

    pub fn has_table(&self, name: &str) -> bool {
        self.database.as_ref().is_some_and(|database| !database.columns(name).is_empty())
    }

    pub fn has_column(&self, table: &str, name: &str) -> bool {
        self.database.iter().flat_map(|database| database.columns(table)).any(|it| it == name)
    }

    /// Its name, up to the first dot.
    pub fn stem(&self) -> String {
        name_of(self.path).split('.').next().unwrap_or_default().to_owned()
    }

    /// `name` in the folder `levels` above it: 1 is its own.
    pub fn near(&self, levels: usize, name: impl AsRef<Path>) -> PathBuf {
        self.path.ancestors().nth(levels).unwrap_or(self.path).join(name)
    }

    /// The file of an export whose name starts with `id`, zipped or unzipped.
    pub fn asset(&self, id: &str) -> Option<Vec<u8>> {
        const MAX_BYTES: u64 = 64 << 20;
        let is_plain =
            id.len() > 8 && id.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
        let read = |bytes: &mut dyn Read| Ok(read_up_to(bytes, MAX_BYTES)?);
        match self.member {
            _ if !is_plain => None,
            Some((archive, _)) => archive.with_member(archive.starting_with(id)?, read).ok(),
            None => {
                let files = crate::machine::matching(
                    &self.near(1, ""),
                    &[&format!("{id}*"), &format!("*/{id}*")],
                );
                read(&mut File::open(files.first()?).ok()?).ok()
            }
        }
    }
}

pub fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn text_of(path: &Path) -> Result<String> {
    read_text(decode_loosely(File::open(path)?))
}

fn read_up_to(bytes: &mut dyn Read, limit: u64) -> io::Result<Vec<u8>> {
    let mut read = Vec::new();
    bytes.take(limit).read_to_end(&mut read).map(|_| read)
}

/// One record that is packed by itself.
pub fn unpack(packed: &[u8]) -> Result<String> {
    read_text(decode_loosely(zstd::Decoder::with_buffer(packed)?))
}
