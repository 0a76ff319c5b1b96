//! Whether what follows the name of a secret is the secret, and not code, a message or a blank.

use crate::SecretKind;
use crate::names::{Name, Sign};
use crate::words::{self, WordList, has_digit, has_letter, is_among, is_random};

/// How sure the surroundings make it that a value is meant as it is written.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ValueContext {
    /// In an environment variable, a command or an address, where nothing else can stand.
    Literal,
    /// In quotes, which may also hold a message or another name.
    Quoted,
    /// The rest of a line that starts with the name: a setting, or at times a statement.
    Line,
    /// Within code or prose.
    Unclear,
}

/// What programs, schemas and messages put where a password would be.
static CODE_WORDS: WordList = WordList::new(
    "none null nil undefined true false bool boolean str string text bytes \
    byte int uint number any object unknown array buffer value val input field hash hashed raw \
    data self this arg args param var optional required incorrect invalid wrong empty unset \
    hidden masked redacted omitted passed failed skipped error never always default auto enabled \
    disabled prompt file stdin plain encrypted name result type utf sha argon base pbkdf bcrypt \
    scrypt varchar char todo",
);
static DUMMIES: WordList = WordList::new(
    "password passwd pass pwd secret token key apikey passphrase foo bar baz \
    foobar test dummy fake example sample placeholder",
);
/// A phrase with one of these is a sentence, and not a passphrase.
const SMALL_WORDS: &str = "a an the is are be to of for in on or and not no your must if with de";

pub fn is_secret(name: Name, text: &str, context: ValueContext) -> bool {
    if is_placeholder(text) || CODE_WORDS.has(text) || DUMMIES.has(text) {
        return false;
    }
    match name.kind {
        SecretKind::Password => is_password(name.sign, text, context),
        _ => is_key(name, text, context),
    }
}

fn is_password(sign: Sign, text: &str, context: ValueContext) -> bool {
    if text.len() < 4 || text.trim() != text {
        return false;
    }
    if sign != Sign::Strong {
        return looks_like_password(text) && has_letter(text);
    }
    match context {
        ValueContext::Literal => text.is_ascii() || has_digit(text),
        ValueContext::Quoted if text.contains(' ') => is_passphrase(text),
        ValueContext::Quoted if !text.is_ascii() => has_digit(text),
        ValueContext::Quoted => {
            has_digit(text) || looks_like_password(text) || !names_a_field(text)
        }
        ValueContext::Line if has_digit(text) && text.contains('_') => {
            looks_like_password(&text.replace('_', ""))
        }
        ValueContext::Line => looks_like_password(text) || is_chosen_word(text),
        // A sentence may end in `required!`.
        ValueContext::Unclear if !has_digit(text) => {
            looks_like_password(text.trim_end_matches('!'))
        }
        ValueContext::Unclear => looks_like_password(text),
    }
}

/// Has what no word has, and is no name of a variable or a type such as `pwd2` or `Uint8Array`.
fn looks_like_password(text: &str) -> bool {
    if text.len() < 6 || !text.bytes().all(|byte| byte.is_ascii_graphic()) {
        return false;
    }
    if text.bytes().skip(1).any(|byte| b"!@#$%^&*+~".contains(&byte)) {
        return has_digit(text) || has_letter(text);
    }
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    match digits {
        0 => text.len() >= 10 && !text.contains(['-', '_']) && is_random(text),
        1 | 2 => !is_numbered_name(text),
        _ => !words::split(text).next().is_some_and(|it| is_among(it, "sha aes int uint utf rfc")),
    }
}

/// As `pwd2`, `raw_1` and `Bytes32` are, and `Password1` and `Str0ng_Pass` are not.
fn is_numbered_name(text: &str) -> bool {
    let has_digit_for_letter =
        |[digit, next]: &[u8; 2]| digit.is_ascii_digit() && next.is_ascii_lowercase();
    let has_both_cases = text.contains(char::is_uppercase) && text.contains(char::is_lowercase);
    if has_both_cases && text.as_bytes().array_windows().any(has_digit_for_letter) {
        return false;
    }
    let is_variable = text.starts_with(char::is_lowercase);
    text.contains('_') && !has_both_cases
        || words::split(text).any(|word| CODE_WORDS.has(word) || is_variable && DUMMIES.has(word))
}

/// A word or a few, but not written as those of a variable or a type are.
fn is_chosen_word(text: &str) -> bool {
    let is_letters = text.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'-');
    let has_humps = text.chars().skip(1).any(char::is_uppercase);
    let is_phrase = words::split(text).count() >= 3
        && text.starts_with(char::is_uppercase)
        && !words::split(text).any(|word| CODE_WORDS.has(word));
    let is_number = text.bytes().all(|byte| byte.is_ascii_digit());
    is_number || is_letters && (!has_humps || is_phrase) && !names_a_field(text)
}

fn is_passphrase(text: &str) -> bool {
    // A label has capitals too, but no word of both letters and digits.
    let is_made_up = text.split(' ').any(|word| has_digit(word) && has_letter(word));
    let is_plain = |word: &str| {
        let is_lower = word.bytes().all(|byte| byte.is_ascii_lowercase());
        (is_lower || has_digit(word) || is_made_up)
            && !is_among(word, SMALL_WORDS)
            && !CODE_WORDS.has(word)
    };
    text.split(' ').all(is_plain) && !names_a_field(text)
}

/// As `new-password` or `client_secret` do, and `supersecret` does not.
fn names_a_field(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    if ["my", "super", "top", "very", "dev-"].iter().any(|start| lower.starts_with(start)) {
        return false;
    }
    ["pass", "pwd", "secret", "token", "key", "auth", "cred"].iter().any(|it| lower.contains(it))
}

fn is_key(Name { kind, sign }: Name, text: &str, context: ValueContext) -> bool {
    if text.len() < 6 || !text.bytes().all(|byte| byte.is_ascii_graphic()) || is_counting(text) {
        return false;
    }
    let is_plain =
        text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=_.:|%~-".contains(&byte));
    let is_drawn = text.len() >= 16 && is_plain && is_random(text) && !text.contains("%20");
    let is_mixed = text.len() >= 8 && has_letter(text) && looks_like_password(text);
    match (sign, context) {
        (Sign::Strong, ValueContext::Literal) => true,
        (Sign::Strong, ValueContext::Quoted | ValueContext::Line) => {
            is_drawn || is_mixed || text.len() >= 11 && is_chosen_word(text)
        }
        (Sign::Strong, ValueContext::Unclear) => is_drawn || is_mixed && !text.contains('_'),
        (Sign::Weak, ValueContext::Literal) => {
            is_drawn || is_mixed && text.contains(char::is_lowercase)
        }
        (Sign::Weak, _) | (Sign::Faint, ValueContext::Literal) => is_drawn,
        // Hexadecimal under such a name is mostly a digest, or a test of a cipher.
        (Sign::Faint, _) if kind == SecretKind::ApiKey => {
            let has_both_cases =
                text.contains(char::is_lowercase) && text.contains(char::is_uppercase);
            let is_setting = context == ValueContext::Line && text.len() == 32;
            is_drawn && text.len() >= 24 && has_digit(text) && (has_both_cases || is_setting)
        }
        (Sign::Faint, _) => false,
    }
}

/// As `0123456789abcdef` is, which examples and tests are full of.
fn is_counting(text: &str) -> bool {
    text.len() >= 16 && ["0001020304", "0102030405"].iter().any(|start| text.starts_with(start))
}

/// What only stands for a secret: a variable, a path, a blank to fill in, or a mask.
pub fn is_placeholder(text: &str) -> bool {
    const STARTS: &str = "${ $( $env: {{ #{ %( [redacted your process.env os.environ ~/ ./ ../ \
        file: arn: /^ id_ enc( &[ http/1. \\x \\u";
    let starts_with =
        |start: &str| text.get(..start.len()).is_some_and(|ours| ours.eq_ignore_ascii_case(start));
    let is_enclosed = [('<', '>'), ('{', '}'), ('[', ']'), ('%', '%')]
        .iter()
        .any(|(open, close)| text.starts_with(*open) && text.ends_with(*close));
    let is_blank = text.chars().all(|letter| "*xX.…•-_#?".contains(letter))
        || ["xxxx", "XXXX", "****", "..."].iter().any(|run| text.contains(run));
    is_enclosed
        || is_blank
        || text.rsplit([':', '=']).next().is_some_and(is_variable)
        || is_path(text)
        || is_dotted_name(text)
        || is_host_and_port(text)
        || text.contains("://")
        || STARTS.split(' ').any(starts_with)
        || text.starts_with('<') && !has_digit(text)
        || ["%s", "{}"].iter().any(|blank| text.starts_with(blank) && text.ends_with(blank))
}

/// `$NAME`, `$1`, `$a$b`, `%s` and their like.
fn is_variable(text: &str) -> bool {
    text.strip_prefix(['$', '%']).is_some_and(|name| {
        let is_name =
            name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$".contains(&byte));
        let is_one_case = !name.contains(char::is_lowercase) || !has_digit(name);
        is_name && is_one_case
    })
}

/// As `2.5.4.35` and `fs.s3.kms.keyId` are.
fn is_dotted_name(text: &str) -> bool {
    let is_name = |part: &str| {
        let is_plain = part.bytes().all(|byte| byte.is_ascii_alphanumeric());
        is_plain && part.len() <= 12 && !part.starts_with(char::is_uppercase)
    };
    text.split('.').count() >= 4 && text.split('.').all(is_name)
}

/// As `db.example.com:5432` is.
fn is_host_and_port(text: &str) -> bool {
    let Some((host, port)) = text.split_once(':') else { return false };
    let is_label = |part: &str| part.bytes().all(|byte| byte.is_ascii_lowercase());
    port.parse::<u16>().is_ok() && host.split('.').count() >= 3 && host.split('.').all(is_label)
}

fn is_path(text: &str) -> bool {
    const ENDINGS: &str = "pem key json txt p12 pfx crt der jks yaml yml";
    let is_file = text.rsplit_once('.').is_some_and(|(_, ending)| is_among(ending, ENDINGS));
    let is_absolute =
        text.strip_prefix('/').is_some_and(|rest| rest.contains('/') || !has_digit(rest))
            || matches!(text.get(1..3), Some(":\\" | ":/"));
    is_file || is_absolute && !(text.len() >= 16 && is_random(text))
}

/// Whether an unquoted value reads as the start of an expression, such as `argon2.hash(raw)`.
pub fn is_expression(text: &str) -> bool {
    let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || "_$".contains(letter);
    let mut rest = text.trim_start_matches(['&', '*', '!', '(', '[', '{', '@', '-', '+', ':']);
    let has_operator = rest.len() < text.len();
    let (start, mut names) = (rest, 0);
    while rest.starts_with(|letter: char| is_in_name(letter) && !letter.is_ascii_digit()) {
        rest = rest.trim_start_matches(is_in_name);
        names += 1;
        match [".#", ".", "::", "->", "?."].iter().find_map(|dot| rest.strip_prefix(dot)) {
            Some(member) if member.starts_with(char::is_alphabetic) || member.starts_with('_') => {
                rest = member;
            }
            _ => break,
        }
    }
    let path = &start[..start.len() - rest.len()];
    if names == 0 {
        return text.starts_with(['(', '[', '{']) || text.starts_with("0x") && text.len() <= 18;
    }
    let is_readable = path.split(['.', ':', '>', '-', '?', '#']).all(is_name_in_code);
    let is_closed = text.ends_with(['(', ')', '[', ']', '>', ',', ';', '?', '{', '}']);
    // `john.smith1984` is no member of anything.
    let ends_in_number = path.bytes().rev().take_while(u8::is_ascii_digit).count() >= 3;
    let has_odd_sign = rest.contains(['@', '#', '$', '%', '^', '~']);
    match rest.chars().next() {
        None if path.starts_with('_') => is_readable,
        None => is_readable && (names > 1 && !ends_in_number || has_operator && !has_digit(path)),
        _ if has_odd_sign => is_readable && names > 1 && is_closed,
        Some('(' | '[' | '<') => is_closed || is_readable && path.len() > 3,
        Some(')') if has_operator => is_readable,
        Some('!') => rest.starts_with("!(") || is_readable && names > 1 && rest.len() <= 2,
        Some(_) => is_readable && (names > 1 || is_closed),
    }
}

/// As `b64decode` and `u8` are, and `Xk9mP2` is not.
fn is_name_in_code(name: &str) -> bool {
    let is_short =
        name.split('_').all(|part| part.len() <= 7) && !name.contains(char::is_uppercase);
    is_short || !has_digit(name) && name.len() < 12 || !is_random(name)
}
