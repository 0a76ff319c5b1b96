//! Credentials: those whose issuer gives them a shape, and those that have a telling name.

use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::Kind;
use crate::rule::{Rule, value};

const API_KEYS: &[&str] = &[
    // DeepSeek, OpenAI, Anthropic, Moonshot, DashScope, OpenRouter and many more.
    r"sk-[A-Za-z0-9_-]{20,}",
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"AIza[A-Za-z0-9_-]{30,}",
    r"LTAI[A-Za-z0-9]{12,}",
    r"(?:AKID|AKLT)[A-Za-z0-9]{28,}",
    r"(?:gsk_|xai-|pplx-|r8_|whsec_|lin_api_)[A-Za-z0-9]{24,}",
    r"(?:tvly-|nvapi-|GOCSPX-)[A-Za-z0-9_-]{24,}",
    r"SG\.[A-Za-z0-9_-]{16,}\.[A-Za-z0-9_-]{16,}",
    // Zhipu.
    r"[0-9a-f]{32}\.[A-Za-z0-9]{16}\b",
];

const TOKENS: &[&str] = &[
    r"gh[pousr]_[A-Za-z0-9]{20,}",
    r"github_pat_[A-Za-z0-9_]{20,}",
    r"gl(?:pat|rt|dt)-[A-Za-z0-9_-]{20,}",
    r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}",
    r"(?:hf_|npm_|shpat_|dop_v1_|sbp_)[A-Za-z0-9]{30,}",
    r"(?:pypi-|ya29\.|dckr_pat_|hvs\.)[A-Za-z0-9_-]{24,}",
    // A JSON Web Token, and a Telegram bot's.
    r"eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*",
    r"[0-9]{8,10}:AA[A-Za-z0-9_-]{30,}",
];

/// How the name of a secret ends.
const NAME: &str = concat!(
    r"(?i:pass(?:word|wd|phrase)|[_;-]p(?:wd|ass)|secret(?:[_-]?key(?:_base)?)?|token",
    r"|(?:api|access|account|app|auth|private|signing|encryption|master)[ _-]?key)|_KEY|密码|口令|密钥|令牌"
);
/// Printable ASCII, less what ends a value in a shell, a URL or a program.
const BARE: &str = r#"[!-~&&[^"'`\\,;&<>()\[\]{}]]+"#;

pub static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let armour = "[A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----";
    let quoted = r#"\\?"([^"\\\n]+)\\?"|"((?:[^"\\\n]|\\.)+)"|'([^'\n]+)'|`([^`\s]+)`"#;
    // The name may end a string, an index or Markdown's bold, and may have a type.
    let sign = r#"(?:\\?["'`]\]?)?(?:\*\*)?[ \t]*(?:: *&?[A-Za-z]+ =|:=|=>|[:=：])(?:\*\*)?[ \t]*"#;
    vec![
        // Output that was cut short has no last line.
        Rule::new(
            &format!(
                r"-----BEGIN {armour}(?:(?:-?[^-])*-?-----END {armour}|(?:(?:\\[nr]|[^A-Za-z]){{1,12}}[A-Za-z0-9+/=]{{16,}})+)"
            ),
            |_| Some(Kind::PrivateKey),
        ),
        Rule::new(r"\<(AGE-SECRET-KEY-1[A-Z0-9]{50,})", |_| Some(Kind::PrivateKey)),
        Rule::new(&format!(r"\<({})", API_KEYS.join("|")), |found| {
            (!is_hyphenated_words(value(found))).then_some(Kind::ApiKey)
        }),
        Rule::new(&format!(r"\<({})", TOKENS.join("|")), |_| Some(Kind::Token)),
        Rule::new(
            r"(?:hooks\.slack\.com/services|discord\.com/api/webhooks|/bot/v2/hook)/([A-Za-z0-9/_-]{20,})",
            |_| Some(Kind::Token),
        ),
        Rule::new(
            r#"(?i:authorization\\?["']?\]?\s*[:=]\s*\\?["']?(?:basic|bearer|token)) +([A-Za-z0-9._~+/=-]{8,})|\<Bearer +([A-Za-z0-9._~+/=-]{20,})"#,
            |found| (!is_placeholder(value(found))).then_some(Kind::Token),
        ),
        Rule::new(r#"\<(?i:cookie): +([A-Za-z0-9_.-]+=[ -~&&[^"'\\]]{8,})"#, |_| Some(Kind::Token)),
        // The password may hold an `@` of its own, or a slash where that does not end a port.
        Rule::new(
            r#"://[^\s/:@"'<>]*:([^\s/"'<>]+|[0-9]*[^\s0-9/"'<>][^\s@"'<>]{0,100})@"#,
            password,
        ),
        Rule::new(
            &format!(r#"\bcurl\b[^\n]{{0,200}}? (?:-u|--user) +["']?[^\s:]+:({BARE})"#),
            password,
        ),
        Rule::new(
            &format!(r#"(?<name>{NAME})(?<sign>{sign})(?:{quoted}|(?<bare>{BARE})|“([^”\n]+)”)"#),
            assignment,
        ),
        Rule::new(
            &format!(r#"(?mR)(?<name>{NAME})(?: *= *|: +)({BARE})[ \t]*(?:$|\\[rn])"#),
            setting,
        ),
        Rule::new(&format!(r#"(?<name>{NAME})=([!-~&&[^"'`\\]]*{BARE})"#), variable),
        Rule::new(&format!(r"<[A-Za-z0-9_.-]*?(?<name>{NAME})>([^<\n]+)</"), |found| {
            named(&found["name"], value(found), true)
        }),
        Rule::new(&format!(r#"--[a-z-]*?(?<name>{NAME}) +["']?({BARE})"#), |found| {
            named(&found["name"], value(found), false)
        }),
    ]
});

/// The user's directory, with either separator, also as JSON spells it.
pub fn home_rule(home: &Path) -> Option<Rule> {
    let home = home.to_str()?;
    let parts: Vec<_> = home.trim_end_matches(['/', '\\']).split(['/', '\\']).collect();
    let path: Vec<_> = parts.iter().map(|part| regex::escape(part)).collect();
    let path = path.join(r"(?:\\?/|\\{1,2})");
    let case = if home.starts_with('/') { "" } else { "(?i)" };
    let pattern =
        format!(r"{case}(?:^|\\[nrt]|[^A-Za-z0-9_.~])({path})(?:$|(?-u:\b)|[^A-Za-z0-9_])");
    let pattern = Regex::new(&pattern).ok().filter(|_| parts.len() > 1)?;
    Some(Rule::of(pattern, |_| Some(Kind::HomePath)))
}

/// What `text` is, as the value of `key` in a JSON object.
pub fn under_key(key: &str, text: &str) -> Option<Kind> {
    static ENDING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&format!("(?:{NAME})$")).expect("the pattern is valid"));
    named(ENDING.find(key)?.as_str(), text, true)
}

fn password(found: &Captures) -> Option<Kind> {
    (!is_placeholder(value(found))).then_some(Kind::Password)
}

/// In source code, what follows `token =` is mostly an expression. In quotes, or in the manner of an
/// environment variable, it is the thing itself.
fn assignment(found: &Captures) -> Option<Kind> {
    let (name, text) = (&found["name"], value(found));
    let is_setting = matches!(&*found["sign"].replace("**", ""), "=" | ": ");
    let is_variable = is_setting && !name.contains(char::is_lowercase);
    let is_literal = found.name("bare").is_none() || is_variable || !name.is_ascii();
    let is_word = is_setting && text.len() >= 8 && !is_code(text);
    named(name, text, is_literal)
        .or_else(|| named(name, text, true).filter(|kind| is_word && *kind == Kind::Password))
}

/// A word that ends its line, as in YAML or an INI file, is a password however short.
fn setting(found: &Captures) -> Option<Kind> {
    let text = value(found);
    named(&found["name"], text, true).filter(|kind| *kind == Kind::Password && !is_code(text))
}

/// The value of an environment variable runs to the next space, whatever signs it holds.
fn variable(found: &Captures) -> Option<Kind> {
    let (name, text) = (&found["name"], value(found));
    let start = text.split([',', ';', '&', ')']).next().unwrap_or(text);
    named(name, text, true).filter(|_| !name.contains(char::is_lowercase) && !is_placeholder(start))
}

/// What follows `password:` in a program, a schema or a message.
fn is_code(text: &str) -> bool {
    const PARTS: [&str; 9] =
        [".", "_", "pass", "pwd", "string", "optional", "required", "undefined", "incorrect"];
    const WORDS: [&str; 12] = [
        "none", "null", "true", "false", "bool", "boolean", "text", "bytes", "value", "input",
        "field", "hash",
    ];
    let lower = text.to_ascii_lowercase();
    WORDS.contains(&lower.as_str()) || PARTS.iter().any(|part| lower.contains(part))
}

/// No name in a program has this many capitals among its small letters.
fn is_scrambled(text: &str) -> bool {
    let is_common =
        |case: fn(&u8) -> bool| text.bytes().filter(case).count() * 10 >= text.len() * 3;
    text.len() >= 16
        && text.bytes().all(|byte| byte.is_ascii_alphabetic())
        && is_common(u8::is_ascii_uppercase)
        && is_common(u8::is_ascii_lowercase)
}

fn named(name: &str, text: &str, is_literal: bool) -> Option<Kind> {
    let name = name.to_ascii_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
    let is_mixed = text.contains(|c: char| c.is_ascii_digit())
        && text.contains(|c: char| c.is_ascii_alphabetic())
        || is_scrambled(text);
    let is_one_word = !text.contains(' ') && text.is_ascii();
    let (kind, is_secret) = if has(&["pass", "pwd", "密码", "口令"]) {
        (Kind::Password, if is_literal { text.len() >= 4 } else { is_mixed && text.len() >= 6 })
    } else {
        let kind = if has(&["token", "令牌"]) { Kind::Token } else { Kind::ApiKey };
        let is_long = is_mixed && text.len() >= 8 || is_literal && text.len() >= 16;
        (kind, is_one_word && (is_long || is_literal && has(&["secret"]) && text.len() >= 6))
    };
    (is_secret && !is_placeholder(text)).then_some(kind)
}

/// What only stands for a secret: a variable, a path, a blank to fill in, or a mask.
fn is_placeholder(text: &str) -> bool {
    const STARTS: [&str; 11] =
        ["${", "$(", "{{", "<", "[redacted", "your", "process.env", "os.environ", "~/", "./", "="];
    let is_variable = text.strip_prefix(['$', '%']).is_some_and(|name| {
        name.chars().all(|c| c.is_ascii_alphabetic() || matches!(c, '_' | '%'))
    });
    let lower = text.to_ascii_lowercase();
    is_variable
        || STARTS.iter().any(|start| lower.starts_with(start))
        || lower.chars().all(|c| matches!(c, '*' | 'x' | '.' | '…'))
}

/// Such as the name of a style, `sk-folding-cube-container`.
fn is_hyphenated_words(text: &str) -> bool {
    text.split('-').all(|word| word.len() < 14 && word.chars().all(|c| c.is_ascii_lowercase()))
}
