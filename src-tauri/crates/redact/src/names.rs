//! Which names are those of secrets.

use crate::SecretKind;
use crate::words::{self, WordList, is_among};

/// One of these is in every ASCII name of a secret.
pub const PARTS: &str =
    "pass pw psw psk secret token key auth salt pepper cred sess jwt cookie signature";
/// These count only as words of their own, since so many others hold them.
pub const SHORT_PARTS: &str = "sk pat sig sid";
pub const CHINESE: [(&str, SecretKind); 14] = [
    ("密码", SecretKind::Password),
    ("密碼", SecretKind::Password),
    ("口令", SecretKind::Password),
    ("授权码", SecretKind::Password),
    ("授權碼", SecretKind::Password),
    ("密钥", SecretKind::ApiKey),
    ("秘钥", SecretKind::ApiKey),
    ("密匙", SecretKind::ApiKey),
    ("密鑰", SecretKind::ApiKey),
    ("金鑰", SecretKind::ApiKey),
    ("私钥", SecretKind::ApiKey),
    ("令牌", SecretKind::Token),
    ("凭证", SecretKind::Token),
    ("凭据", SecretKind::Token),
];

/// Words after the one that matters, as in `JWT_SECRET_PROD`.
static ENDINGS: WordList = WordList::new(
    "prod production dev development test testing stage staging live local uat \
    qa sandbox value val base b hex data str string text raw plain old new backup primary \
    secondary admin root default cn v",
);
/// Words that make a name that of a message or a switch, as in `forgotPassword`.
static ABOUT_A_SECRET: WordList = WordList::new(
    "forgot forget show hide toggle invalid wrong incorrect bad reset \
    change enter is has use uses require requires missing no need needs ask prompt empty err \
    error msg message label existing allow check validate verify get read save remember weak",
);
/// Whose `pass` is a password, and not a step.
static ACCOUNTS: WordList = WordList::new(
    "db database mysql pg postgres redis mongo mq rabbitmq smtp mail email ftp \
    sftp ssh sudo become ldap proxy vpn wifi admin root user login auth default store keystore \
    key bind http basic",
);
static SECRET_KEYS: WordList = WordList::new(
    "api app secret access private priv signing sign encryption encrypt \
    master account auth license licence client shared preshared subscription mch aes hmac jwt",
);
static OTHER_KEYS: WordList = WordList::new(
    "public pub publishable primary foreign cache storage sort partition row \
    object idempotency site host gpg verifying verification websocket",
);
static SECRET_TOKENS: WordList =
    WordList::new("access refresh auth api bearer session bot private secret security");
static OTHER_TOKENS: WordList = WordList::new("key page next");

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Name {
    pub kind: SecretKind,
    pub sign: Sign,
}

/// How good a sign a name is that its value is secret.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Sign {
    /// As `client_secret`.
    Strong,
    /// As `map_key`: the value must look the part too.
    Weak,
    /// As `signature`, which source code is full of: it counts in settings and addresses.
    Faint,
}

impl Name {
    pub const PASSWORD: Self = Self { kind: SecretKind::Password, sign: Sign::Strong };

    pub fn parse(name: &str) -> Option<Self> {
        if !name.is_ascii()
            && let Some((_, kind)) = CHINESE.iter().find(|(word, _)| name.ends_with(word))
        {
            return Some(Self { kind: *kind, sign: Sign::Strong });
        }
        let mut words: Vec<_> = words::split(name).filter(|it| words::has_letter(it)).collect();
        while words.last().is_some_and(|last| ENDINGS.has(last)) {
            words.pop();
        }
        let last = words.pop()?.to_ascii_lowercase();
        let before = words.iter().rfind(|word| !word.eq_ignore_ascii_case("v"));
        let (kind, mut sign) = classify(before.copied().unwrap_or_default(), &last)?;
        if sign == Sign::Strong && words.iter().any(|word| ABOUT_A_SECRET.has(word)) {
            sign = Sign::Weak;
        }
        Some(Self { kind, sign })
    }
}

/// By the last word of a name, and the one before. They may be written as one, as in `apikey`.
fn classify(before: &str, last: &str) -> Option<(SecretKind, Sign)> {
    let is = |ending: &str, qualifiers: &WordList| {
        last.strip_suffix(ending)
            .is_some_and(|start| qualifiers.has(if start.is_empty() { before } else { start }))
    };
    let is_password = ["password", "passwd", "passphrase", "passcode", "pwd", "pswd"]
        .iter()
        .any(|ending| last.ends_with(ending))
        || is_among(last, "requirepass masterauth")
        || ["pass", "pw"].iter().any(|ending| is(ending, &ACCOUNTS));
    Some(match last {
        _ if is_password => (SecretKind::Password, Sign::Strong),
        "pass" if before.is_empty() => (SecretKind::Password, Sign::Strong),
        "pass" | "pw" | "psk" => (SecretKind::Password, Sign::Weak),
        _ if last.ends_with("secret") || is("key", &SECRET_KEYS) => {
            (SecretKind::ApiKey, Sign::Strong)
        }
        _ if is("key", &OTHER_KEYS) || is("token", &OTHER_TOKENS) => return None,
        "key" if before.is_empty() => (SecretKind::ApiKey, Sign::Faint),
        "key" | "sk" | "salt" | "pepper" => (SecretKind::ApiKey, Sign::Weak),
        _ if is("token", &SECRET_TOKENS) => (SecretKind::Token, Sign::Strong),
        _ if last.ends_with("token") || last.ends_with("sessionid") => {
            (SecretKind::Token, Sign::Weak)
        }
        "auth" | "authorization" | "credential" | "credentials" | "creds" | "jwt" | "phpsessid"
        | "sessdata" | "cookie" => (SecretKind::Token, Sign::Weak),
        "sig" | "signature" | "session" | "sid" | "pat" => (SecretKind::Token, Sign::Faint),
        _ => return None,
    })
}
