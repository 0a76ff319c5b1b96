//! Masks secrets, and on request personal data, in text that is about to be shared.
//!
//! It goes by the shape of a value, the name that it is given, or its place in a command or an
//! address. A password that stands alone has none of these, and stays unless it is among the
//! [`KnownSecrets`]. Time is linear in the length of the text.
//!
//! ```
//! use redact::{MaskCounts, RedactOptions, Redactor, SecretKind};
//!
//! let redactor = Redactor::new(RedactOptions::default());
//! let mut found = MaskCounts::default();
//! let masked = redactor.mask_counting("postgres://ann:tide@db/port", &mut found);
//! assert_eq!(masked, "postgres://ann:[redacted password]@db/port");
//! assert_eq!(found[&SecretKind::Password], 1);
//! ```

mod home;
mod issuers;
mod known;
mod named;
mod names;
mod personal;
mod places;
mod prefilter;
mod rule;
mod tables;
mod values;
mod words;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use serde_json::Value;

use self::known::KnownFinder;
pub use self::known::KnownSecrets;
use self::names::Name;
use self::prefilter::Prefilter;
use self::rule::Rule;
use self::values::ValueContext;

#[derive(Debug, Clone, Copy, Default)]
pub struct RedactOptions<'a> {
    /// Also masks email addresses, phone numbers, national ids, bank cards and IP addresses.
    pub personal: bool,
    /// Becomes `~`, since it holds the user's name.
    pub user_home: Option<&'a Path>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SecretKind {
    PrivateKey,
    ApiKey,
    Token,
    Password,
    HomePath,
    Email,
    NationalId,
    BankCard,
    Phone,
    IpAddress,
    /// The name or id of someone who joined a shared session.
    Guest,
}

impl SecretKind {
    /// What takes its place. It needs no escaping in JSON or HTML.
    pub fn mark(self) -> &'static str {
        match self {
            Self::PrivateKey => "[redacted private key]",
            Self::ApiKey => "[redacted API key]",
            Self::Token => "[redacted token]",
            Self::Password => "[redacted password]",
            Self::HomePath => "~",
            Self::Email => "[redacted email]",
            Self::NationalId => "[redacted national id]",
            Self::BankCard => "[redacted bank card]",
            Self::Phone => "[redacted phone]",
            Self::IpAddress => "[redacted IP address]",
            Self::Guest => "[redacted guest]",
        }
    }
}

/// Where something is in a text, and what it is.
pub type Finding = (Range<usize>, SecretKind);

/// How often each kind was masked.
pub type MaskCounts = BTreeMap<SecretKind, u64>;

/// The keys, tokens and passwords that masking would replace in `text`, in order and apart.
pub fn find_secrets(text: &str) -> Vec<Finding> {
    Redactor::new(RedactOptions::default()).find(text)
}

/// `text` with its keys, tokens and passwords masked.
pub fn mask_secrets(text: &str) -> Cow<'_, str> {
    Redactor::new(RedactOptions::default()).mask(text)
}

/// Builds what the first search for secrets needs, which takes a few milliseconds.
pub fn prepare() {
    find_secrets("key: a");
}

/// One pass over `text` finds both the names and the rules that may match.
fn find_by_place_and_name(text: &str) -> Vec<Finding> {
    static NEEDED: LazyLock<Prefilter> = LazyLock::new(|| {
        Prefilter::new([named::name_parts()].into_iter().chain(places::needed_texts()))
    });
    let mut rules = BTreeSet::new();
    let name_parts = NEEDED.hits(text).filter_map(|(owner, span)| {
        if owner == 0 {
            return Some(span);
        }
        rules.insert(owner - 1);
        None
    });
    let by_name = named::find(text, name_parts);
    rules.into_iter().flat_map(|at| places::RULES[at].find(text)).chain(by_name).collect()
}

/// Words end where ASCII letters and digits do, since Chinese puts no space around a name.
fn find_word(word: &str, text: &str) -> impl Iterator<Item = Range<usize>> {
    let splits_word = |at: usize| {
        let is_letter = |letter: char| letter.is_ascii_alphanumeric();
        text[..at].ends_with(is_letter) && text[at..].starts_with(is_letter)
    };
    let spans = text.match_indices(word).map(|(at, found)| at..at + found.len());
    spans.filter(move |span| !splits_word(span.start) && !splits_word(span.end))
}

fn secret_in(name: Name, field: &Value) -> Option<SecretKind> {
    let is_secret = match field {
        Value::String(text) => values::is_secret(name, text, ValueContext::Quoted),
        Value::Number(number) => {
            values::is_secret(name, &number.to_string(), ValueContext::Unclear)
        }
        _ => false,
    };
    is_secret.then_some(name.kind)
}

#[derive(Debug, Clone)]
pub struct Redactor {
    personal: bool,
    home: Option<Rule>,
    guests: Vec<String>,
    known: Option<KnownFinder>,
}

impl Redactor {
    pub fn new(options: RedactOptions) -> Self {
        let home = options.user_home.and_then(home::rule);
        Self { personal: options.personal, home, guests: Vec::new(), known: None }
    }

    /// Also masks these names and ids, wherever one stands as a word.
    pub fn with_guests(self, guests: impl IntoIterator<Item = String>) -> Self {
        Self { guests: guests.into_iter().filter(|it| !it.trim().is_empty()).collect(), ..self }
    }

    /// From now on it masks these too, wherever they stand, and no longer those given before.
    pub fn set_known(&mut self, secrets: &KnownSecrets) {
        self.known = KnownFinder::of(secrets);
    }

    pub fn mask<'t>(&self, text: &'t str) -> Cow<'t, str> {
        self.mask_counting(text, &mut MaskCounts::new())
    }

    /// Like [`Self::mask`], and adds what it masked to `found`.
    pub fn mask_counting<'t>(&self, text: &'t str, found: &mut MaskCounts) -> Cow<'t, str> {
        let matches = self.find(text);
        if matches.is_empty() {
            return Cow::Borrowed(text);
        }
        let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
        for (span, kind) in matches {
            masked.extend([&text[done..span.start], kind.mark()]);
            *found.entry(kind).or_default() += 1;
            done = span.end;
        }
        Cow::Owned(masked + &text[done..])
    }

    fn find(&self, text: &str) -> Vec<Finding> {
        let personal = if self.personal { &personal::RULES[..] } else { &[] };
        let mut matches = issuers::find(text);
        matches.extend(find_by_place_and_name(text));
        matches.extend(tables::find_in_drawn(text));
        matches.extend(tables::find_in_inserts(text));
        matches.extend(self.home.iter().chain(personal).flat_map(|rule| rule.find(text)));
        matches.extend(self.known.iter().flat_map(|known| known.find(text)));
        let guests = self.guests.iter().flat_map(|guest| find_word(guest, text));
        matches.extend(guests.map(|span| (span, SecretKind::Guest)));
        // Of those that start together the first found gives the kind, so a shape outranks a name.
        matches.sort_by_key(|(span, _)| span.start);
        // Matches that overlap become one, which covers them all.
        matches.dedup_by(|(next, _), (last, _)| {
            let overlaps = next.start < last.end;
            if overlaps {
                last.end = last.end.max(next.end);
            }
            overlaps
        });
        matches
    }

    /// Masks every string in `value`, keys too, and each whose key names a secret.
    pub fn mask_json(&self, value: &mut Value, found: &mut MaskCounts) {
        match value {
            Value::String(text) => {
                if let Cow::Owned(masked) = self.mask_counting(text, found) {
                    *text = masked;
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask_json(item, found)),
            Value::Object(fields) => {
                // As in `{"name": "DB_PASSWORD", "value": "…"}`.
                let label = ["name", "key"].iter().find_map(|key| fields.get(*key)?.as_str());
                let label = label.and_then(Name::parse);
                for (key, mut field) in std::mem::take(fields) {
                    let name = if key == "value" { label } else { Name::parse(&key) };
                    match name.and_then(|name| secret_in(name, &field)) {
                        Some(kind) => {
                            field = kind.mark().into();
                            *found.entry(kind).or_default() += 1;
                        }
                        None => self.mask_json(&mut field, found),
                    }
                    fields.insert(self.mask_counting(&key, found).into_owned(), field);
                }
            }
            _ => {}
        }
    }

    /// For text that is usually JSON, and must then stay JSON, such as a tool's arguments.
    pub fn mask_json_text<'t>(&self, text: &'t str, found: &mut MaskCounts) -> Cow<'t, str> {
        let Ok(original) = serde_json::from_str::<Value>(text) else {
            return self.mask_counting(text, found);
        };
        let mut masked = original.clone();
        self.mask_json(&mut masked, found);
        // Parsing drops the first of two equal keys, with whatever it held.
        if masked == original && self.mask(text) == text {
            Cow::Borrowed(text)
        } else {
            Cow::Owned(masked.to_string())
        }
    }
}
