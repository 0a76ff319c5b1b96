//! Secrets that follow their name: in settings, code, commands, addresses and sentences.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::LazyLock;

use regex_automata::meta::{Cache, Regex};
use regex_automata::{Anchored, Input};

use crate::names::{self, Name, Sign};
use crate::values::{self, ValueContext};
use crate::{Finding, SecretKind, words};

/// How far a name, a link or an unquoted value is read before it is judged. It keeps time linear.
const REACH: usize = 200;
const QUOTES: [(&str, &str); 8] = [
    ("\\\"", "\\\""),
    ("\"", "\""),
    ("'", "'"),
    ("`", "`"),
    ("**", "**"),
    ("“", "”"),
    ("‘", "’"),
    ("「", "」"),
];

/// What stands between a name and its value.
#[derive(Clone, Copy, PartialEq)]
enum Separator {
    /// `name="password" value=`, as XML, Kubernetes and Terraform have it.
    Pair,
    /// `<password>`
    Element,
    /// `password =`, `password:`
    Sign,
    /// `setPassword(`, `get("password",` or `env.PASSWORD ||`, before a string.
    Argument,
    /// `password is`, `密码改成了`
    Verb,
    Space,
}

/// The first that matches counts.
const LINKS: [(Separator, &str); 6] = [
    (
        Separator::Pair,
        r#"(?:\\?["'])?(?:,| \{)?\s+(?:\\?["'])?(?:android:)?(?:[vV]alue|default)(?:\\?["'])? *[:=] *|","value":"#,
    ),
    (Separator::Element, r#"(?:"?>|</key>\s*<string>)(?:<!\[CDATA\[)?"#),
    (
        Separator::Sign,
        r#"(?:\\?["'`]\]?|\*\*)?(?: ?[（(][^()（）\n]{1,30}[)）] ?[:：]|[ \t]*(?:(?:: *&?(?:'static )?[A-Za-z][A-Za-z0-9_]*\??| string| As String|\[[0-9]*\]) =|[:?]=|=>|[:=：＝]))(?:\*\* )?[ \t]*(?:(?:[>|]-?)?\r?\n[ \t]*)?"#,
    ),
    (Separator::Argument, r#"\(|\\?["'], *|(?:["'][\])])? (?:\|\||\?\?|\?:|or) "#),
    (
        Separator::Verb,
        r"(?: is generated)? for (?:user )?[!-~]+: +| [0-9]: +|`?(?: (?:for|of|on|to)(?: [!-~]+){1,5}?)? (?:is|was|IS)(?: now| still| set to| changed to)?:? +| (?:to|as) +| ?(?:[已都也就还应该默认现在被]{0,3}(?:是|为|為|[修更]?改[成为為]|[设設][置定]?[成为為]|重置[成为]|[换換][成为]|如下|用|填)了?)[:：]?\s*",
    ),
    (Separator::Space, r"(?:\*\*|`)? *\| +|[ \t]+"),
];

static LINK_PATTERNS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new_many(&LINKS.map(|(_, pattern)| pattern)).expect("the patterns are valid")
});

thread_local! {
    // The searches are so short that sharing a pool of these would take as long as they do.
    static LINK_CACHE: RefCell<Cache> = RefCell::new(LINK_PATTERNS.create_cache());
}

/// A word that may name a secret, where it stands.
struct Mention<'t> {
    spelling: &'t str,
    /// The end of the text before it.
    before: &'t str,
}

/// One of these is in every name of a secret.
pub fn name_parts() -> Vec<String> {
    let parts = names::PARTS.split(' ').chain(names::SHORT_PARTS.split(' '));
    parts.chain(names::CHINESE.map(|(word, _)| word)).map(str::to_owned).collect()
}

/// `parts` are the places of all [`name_parts`] in `text`, in the order of their ends.
pub fn find(text: &str, parts: impl Iterator<Item = Range<usize>>) -> Vec<Finding> {
    let (mut found, mut done) = (Vec::new(), 0);
    for part in parts {
        let goes_on = text[part.end..].starts_with(|letter: char| letter.is_ascii_lowercase());
        if part.start < done || goes_on && words::is_among(&text[part.clone()], names::SHORT_PARTS)
        {
            continue;
        }
        let span = name_around(text, part);
        done = span.end;
        let Some(mention) = Mention::at(text, span.clone()) else { continue };
        if let Some(value) = mention.secret_in(&text[span.end..])
            && let Some(name) = mention.name()
        {
            done = span.end + value.end;
            found.push((span.end + value.start..done, name.kind));
        }
    }
    found
}

fn name_around(text: &str, part: Range<usize>) -> Range<usize> {
    if !text[part.clone()].is_ascii() {
        return part;
    }
    let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || "_-.".contains(letter);
    let mut start = text[..part.start].trim_end_matches(is_in_name).len();
    // The `n` of a newline that is spelt `\n`.
    if text[..start].ends_with('\\') && start < part.start {
        start += 1;
    }
    let end = text.len() - text[part.end..].trim_start_matches(is_in_name).len();
    start..end
}

fn start_of(text: &str) -> &str {
    &text[..text.floor_char_boundary(REACH)]
}

impl<'t> Mention<'t> {
    fn at(text: &'t str, span: Range<usize>) -> Option<Self> {
        let spelling = &text[span.clone()];
        // `"AWS::KMS::Key"` names a type.
        let is_type = text[..span.start].ends_with("::")
            && spelling.starts_with(char::is_uppercase)
            && spelling.contains(char::is_lowercase);
        if spelling.len() > REACH || spelling.ends_with('.') || is_type {
            return None;
        }
        let before = &text[text.ceil_char_boundary(span.start.saturating_sub(40))..span.start];
        Some(Self { spelling, before })
    }

    /// Most mentions are followed by no value, so this is asked last.
    fn name(&self) -> Option<Name> {
        let name = Name::parse(self.spelling)?;
        // In prose a name may be two words, as `API key` is.
        if name.sign != Sign::Strong
            && let Some(word) = self.before.strip_suffix(' ').and_then(|it| words::split(it).last())
            && let Some(longer) = Name::parse(&format!("{word} {}", self.spelling))
            && longer.sign == Sign::Strong
        {
            return Some(longer);
        }
        Some(name)
    }

    /// Where the secret is in `after`, the text that follows the name.
    fn secret_in(&self, after: &str) -> Option<Range<usize>> {
        let input = Input::new(start_of(after)).anchored(Anchored::Yes);
        let found = LINK_CACHE.with_borrow_mut(|it| LINK_PATTERNS.search_half_with(it, &input));
        let (link, length) = match found {
            Some(found) => (LINKS[found.pattern().as_usize()].0, found.offset()),
            // Chinese needs no space.
            None if !self.spelling.is_ascii() => (Separator::Space, 0),
            None => return None,
        };
        let (joint, rest) = after.split_at(length);
        let value = if link == Separator::Element {
            self.element(rest)?
        } else if let Some(value) = quoted(rest) {
            let text = &rest[value.clone()];
            self.is_secret(link, text, self.quoted_context(link, joint)).then_some(value)?
        } else {
            self.unquoted(link, joint, rest)?
        };
        if self.names_something_else(link, joint) {
            return None;
        }
        Some(length + value.start..length + value.end)
    }

    /// The verb in `pass it on`, the argument `$PASSWORD`, a part of `arn:…:secret:name`, a
    /// choice as in `ok ? "pass" : "fail"` and `ok ? getPassword(user) : null`, a type that is
    /// being declared, or an item of a list.
    fn names_something_else(&self, link: Separator, joint: &str) -> bool {
        let last_member = self.spelling.rsplit(['.', '-']).next().unwrap_or_default();
        let is_verb = words::split(last_member).next() == Some("pass")
            && matches!(link, Separator::Argument | Separator::Verb | Separator::Space)
            && !self.is_flag()
            && !self.follows_user();
        let is_argument = self.before.ends_with('$') && link == Separator::Space;
        let is_in_resource = joint == ":" && self.before.ends_with(':');
        let is_choice = match self.before.strip_suffix(['"', '\'']) {
            Some(before) => before.trim_end().ends_with('?') && joint.contains(':'),
            None => joint.starts_with('(') && link == Separator::Sign && self.spelling.is_ascii(),
        };
        let is_listed =
            link == Separator::Argument && joint.contains(',') && !self.is_first_argument();
        let is_type = ["trait ", "class ", "struct "].iter().any(|it| self.before.ends_with(it));
        let is_other = is_verb || is_argument || is_in_resource || is_choice || is_type;
        is_other || is_listed && !self.is_variable()
    }

    fn is_secret(&self, link: Separator, value: &str, context: ValueContext) -> bool {
        let Some(name) = self.name() else { return false };
        // A sentence that gives "the key" has no other use for a random text.
        let is_told = link == Separator::Verb || self.is_in_prose();
        let sign = match name.sign {
            Sign::Faint if is_told && name.kind == SecretKind::ApiKey => Sign::Weak,
            sign => sign,
        };
        values::is_secret(Name { sign, ..name }, value, context)
    }

    fn is_in_prose(&self) -> bool {
        let before = self.before.trim_end();
        before.ends_with(|letter: char| !letter.is_ascii())
            || words::is_among(before.rsplit(' ').next().unwrap_or(before), "this my the our")
    }

    /// As in `user ann, pass …`.
    fn follows_user(&self) -> bool {
        let mut before = self.before.split_whitespace().rev();
        before.nth(1).is_some_and(|word| words::is_among(word, "user username login"))
    }

    fn is_variable(&self) -> bool {
        self.spelling.is_ascii() && !self.spelling.contains(char::is_lowercase)
    }

    fn is_first_argument(&self) -> bool {
        self.before.trim_end_matches(['"', '\'', '\\', ' ', '\n']).ends_with('(')
    }

    fn is_flag(&self) -> bool {
        self.spelling.starts_with('-')
    }

    /// Line numbers, bullets and the signs of a comment or a diff may come first.
    fn starts_line(&self) -> bool {
        let line = self.before.rsplit('\n').next().unwrap_or_default();
        !words::has_letter(line.rsplit("\\n").next().unwrap_or(line))
    }

    fn element(&self, rest: &str) -> Option<Range<usize>> {
        let end = rest.find(['<', '>', '\n'])?;
        let text = rest[..end].strip_suffix("]]").unwrap_or(&rest[..end]);
        let is_closed = rest[end..].starts_with("</") || text.len() < end;
        let is_tag = self.before.ends_with(['<', ':', '>']) || self.before.ends_with("name=\"");
        (is_closed && is_tag && self.is_secret(Separator::Element, text, ValueContext::Quoted))
            .then_some(0..text.len())
    }

    fn quoted_context(&self, link: Separator, joint: &str) -> ValueContext {
        match link {
            Separator::Sign if joint == "=" && self.is_variable() || self.is_flag() => {
                ValueContext::Literal
            }
            Separator::Sign | Separator::Pair => ValueContext::Quoted,
            Separator::Argument if self.is_variable() && self.is_first_argument() => {
                ValueContext::Quoted
            }
            Separator::Space | Separator::Verb
                if self.is_variable() || !self.spelling.is_ascii() =>
            {
                ValueContext::Quoted
            }
            Separator::Verb if self.name() == Some(Name::PASSWORD) => ValueContext::Quoted,
            _ => ValueContext::Unclear,
        }
    }

    fn unquoted(&self, link: Separator, joint: &str, rest: &str) -> Option<Range<usize>> {
        // `${NAME:-default}`
        let is_default = self.before.ends_with("${") && link == Separator::Sign;
        let skipped = usize::from(is_default && rest.starts_with('-'));
        let start = start_of(&rest[skipped..]);
        let (value, context) = if is_default {
            (word_in(start).split('}').next()?, ValueContext::Literal)
        } else {
            self.unquoted_value(link, joint, start)?
        };
        let is_operator = value.starts_with(['=', ':']) && !joint.ends_with(' ');
        if is_operator || values::is_expression(value) || !self.is_secret(link, value, context) {
            return None;
        }
        // A long value was judged by its start, which may have lost a dot or two at its end.
        let is_cut = skipped + start.len() < rest.len() && value.len() + 2 >= start.len();
        let whole = if is_cut { word_in(&rest[skipped..]).len() } else { 0 };
        Some(skipped..skipped + whole.max(value.len()))
    }

    /// The value that `rest` starts with. Where it ends depends on the manner of writing.
    fn unquoted_value<'v>(
        &self,
        link: Separator,
        joint: &str,
        rest: &'v str,
    ) -> Option<(&'v str, ValueContext)> {
        let word = word_in(rest);
        if link == Separator::Space && !self.is_flag() && !words::has_digit(word) {
            return None;
        }
        let line = only_word_in_line(rest);
        let is_next_setting = joint.contains('\n') && line.is_none_or(|it| it.contains([':', '(']));
        let has_type = joint.starts_with(':') && joint.contains(" =");
        // In PHP, Perl and C's macros, a string would be in quotes.
        let is_in_code =
            self.before.ends_with('$') && joint != "=" || self.before.ends_with("#define ");
        if link == Separator::Argument || is_next_setting || has_type || is_in_code {
            return None;
        }
        if joint == "=" {
            if self.before.ends_with(['?', '&']) && !self.before.ends_with("&&") {
                return Some((without_closers(word.split('&').next()?), ValueContext::Literal));
            } else if self.before.ends_with(';') && self.spelling.starts_with(char::is_uppercase) {
                return Some((word.split(';').next()?, ValueContext::Literal));
            } else if self.is_variable() || self.is_flag() {
                return Some((self.variable_value(word, line)?, ValueContext::Literal));
            }
        }
        // Help says `--password PASSWORD`, and prose `the --password option`.
        let is_last = line.is_some() || rest[word.len()..].starts_with(" -");
        let is_argument = is_last && !word.starts_with('-') && word != word.to_uppercase();
        if self.is_flag() && link == Separator::Space && is_argument {
            return Some((without_closers(word), ValueContext::Literal));
        }
        if let Some(line) = line.filter(|_| matches!(link, Separator::Sign | Separator::Pair)) {
            if joint.ends_with(' ') && is_field_type(line) {
                return None;
            } else if self.starts_line() && !joint.contains('\n') && !line.ends_with([',', ';']) {
                // An indented `password = word` is a statement.
                let is_statement = joint.contains(" =") && self.before.ends_with([' ', '\t']);
                let is_code = is_statement || self.before.ends_with('(');
                return Some((
                    line,
                    if is_code { ValueContext::Unclear } else { ValueContext::Line },
                ));
            }
        }
        if link == Separator::Space && !words::has_digit(word) {
            return None;
        }
        // No Chinese name is followed by code.
        let is_chinese = !self.spelling.is_ascii() && link != Separator::Space;
        let is_word = is_chinese && !rest[word.len()..].starts_with(' ');
        let context = if is_word { ValueContext::Line } else { ValueContext::Unclear };
        Some((without_closers(up_to_next_field(word)), context))
    }

    /// That of an environment variable runs to the next space, whatever signs it holds.
    fn variable_value<'v>(&self, word: &'v str, line: Option<&'v str>) -> Option<&'v str> {
        let start = word.split([',', ';', '&', ')']).next()?;
        if start.len() > 2 && values::is_placeholder(start) {
            return None;
        }
        let is_in_file = self.starts_line() && !self.before.ends_with(['"', '\'', '`', '(']);
        match line.filter(|_| is_in_file) {
            Some(line) => Some(line.trim_end_matches([',', ';', '\\'])),
            None => Some(without_closers(word)),
        }
    }
}

/// The rest of the line that `text` starts, less its comment, if that is one word.
fn only_word_in_line(text: &str) -> Option<&str> {
    let ends_line = |at: &usize| {
        matches!(
            text.as_bytes()[*at..],
            [b'\r' | b'\n', ..] | [b'\\', b'r' | b'n', ..] | [b' ', b'#', ..]
        )
    };
    let word =
        text.bytes().enumerate().take_while(|(at, it)| it.is_ascii_graphic() && !ends_line(at));
    let length = word.count();
    let blanks = text[length..].char_indices().map(|(at, letter)| (length + at, letter));
    let mut blanks = blanks.take_while(|(at, _)| !ends_line(at));
    blanks.all(|(_, letter)| letter.is_whitespace()).then_some(&text[..length])
}

/// As in `passphrase: Asn1Item,`.
fn is_field_type(line: &str) -> bool {
    line.strip_suffix([',', ';']).is_some_and(|name| {
        let digits = name.bytes().filter(u8::is_ascii_digit).count();
        digits < 3 && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    })
}

/// The inside of the string that `text` starts with.
fn quoted(text: &str) -> Option<Range<usize>> {
    let unprefixed = text.strip_prefix(['b', 'r', 'u', 'N', 'L', '@']).unwrap_or(text);
    if unprefixed.starts_with(char::is_alphanumeric) {
        return None;
    }
    let (open, close) = QUOTES.iter().find(|(open, _)| unprefixed.starts_with(open))?;
    let start = text.len() - unprefixed.len() + open.len();
    let mut letters = text[start..].char_indices();
    while let Some((at, letter)) = letters.next() {
        let rest = &text[start + at..];
        if rest.starts_with(close) {
            return Some(start..start + at);
        } else if letter == '\n' || rest.starts_with(open) {
            break;
        } else if letter == '\\' && matches!(*open, "\"" | "'") {
            letters.next();
        }
    }
    None
}

/// Up to a space, a quote, an escape, a closing tag or a letter that is not ASCII.
fn word_in(text: &str) -> &str {
    let ends = |at: &usize| match text.as_bytes()[*at..] {
        [b'"' | b'\'' | b'`' | b'\\', ..] | [b'<', b'/', ..] => true,
        _ => !text.as_bytes()[*at].is_ascii_graphic(),
    };
    &text[..(0..text.len()).find(ends).unwrap_or(text.len())]
}

/// Up to the `;port=` or `,user:` with which a list of fields goes on.
fn up_to_next_field(word: &str) -> &str {
    let starts_field = |at: &usize| {
        let field = &word[at + 1..];
        let rest =
            field.trim_start_matches(|it: char| it.is_ascii_alphabetic() || "_.".contains(it));
        rest.len() < field.len() && rest.starts_with(['=', ':'])
    };
    let end = word.match_indices([',', ';', '&']).map(|(at, _)| at).find(starts_field);
    &word[..end.unwrap_or(word.len())]
}

/// Without the signs that end the sentence or the brackets around it.
fn without_closers(word: &str) -> &str {
    let word = word.trim_end_matches([',', ';', '.', ':']);
    if word.contains(['(', '[', '{']) { word } else { word.trim_end_matches([')', ']', '}', ',']) }
}
