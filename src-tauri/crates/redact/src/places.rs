//! Secrets known by their place: in a command, a query, an address, a header or a call.

use std::sync::LazyLock;

use regex::Captures;

use crate::SecretKind;
use crate::names::Name;
use crate::rule::{Judge, Rule, value};
use crate::values::{self, ValueContext};
use crate::words;

/// What the patterns below abbreviate.
const PARTS: [(&str, &str); 5] = [
    // One argument of a command, which is the secret.
    ("WORD", r#"(?:STRING|([!-~&&[^-"'`\\]](?:[!-~&&[^"'`\\]]*[!-~&&[^"'`\\;,)]])?))"#),
    // SQL doubles a quote within a string.
    ("STRING", r#"(?:'([^'\n](?:[^'\n]|'')*)'|"([^"\n]+)"|\\"([^"\\\n]+)\\")"#),
    // Any other arguments of the same command, up to the space before the next.
    ("ARGS", r"(?:\.exe)?(?: (?:[^\n|;]|\\\r?\n)*?)? +"),
    // An argument of a call that is not the secret.
    ("OTHER", r#"(?:'[^'\n]*'|"[^"\n]*"|[A-Za-z_$][A-Za-z0-9_.]*), *"#),
    ("USER", r"[A-Za-z0-9_.@$-]+"),
];

/// Programs, and what comes right before the password among their arguments.
const COMMANDS: &[(&str, &str)] = &[
    ("mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlsh mariadb mariadb-dump", "-p"),
    ("7z 7za 7zz rar unrar", "-h?p"),
    ("mysqladmin nmcli", "password +"),
    ("mongo mongosh mongodump mongorestore mongoexport mongoimport useradd usermod", "-p *"),
    ("xfreerdp", "/p:"),
    ("redis-cli valkey-cli redis-benchmark", "-a +"),
    ("sqlcmd osql isql bcp ipmitool mosquitto_pub mosquitto_sub zip unzip", "-P *"),
    ("ldapsearch ldapadd ldapmodify ldapdelete ldappasswd ldapwhoami", "-w +"),
    ("plink pscp psftp", "-pw +"),
    ("openssl", "(?:-k +|-pass(?:in|out|word)? +pass:)"),
    ("rabbitmqctl", "(?:add_user|change_password) +USER +"),
    ("smbclient rpcclient", r"-U *[^\s%]+%"),
    ("lftp", "-u +USER,"),
    (
        "htpasswd",
        r"(?:-[A-Za-z]*(?:nb|bn)[A-Za-z]*|-[A-Za-z]*b[A-Za-z]* +(?:-[A-Za-z]+ +)*[^\s]+) +USER +",
    ),
];

/// The texts, parted by commas, without one of which a pattern cannot match.
const PATTERNS: &[(&str, &str, Judge)] = &[
    // Output that was cut short has no last line.
    (
        "private key",
        r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----(?:(?:-?[^-])*-?-----END [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----|(?:(?:\\[nr]|[^A-Za-z]){1,12}[A-Za-z0-9+/=]{16,})+)",
        private_key,
    ),
    (
        "private-lines",
        r"Private-Lines: [0-9]+\s+((?:[A-Za-z0-9+/=]{16,}\s+)*[A-Za-z0-9+/]{16,}=*)",
        private_key,
    ),
    // Headers.
    (
        "authorization",
        r#"(?i:authorization\\?["']?\]?\s*[:=,]\s*\\?["'`]?(?:basic|bearer|token|api-?key|key|bot|ssws)) +([A-Za-z0-9._~+/=:|-]{8,})"#,
        token,
    ),
    ("bearer ", r"\<Bearer +([A-Za-z0-9._~+/=|-]{20,})", random_token),
    ("cookie", r#"\<(?i:cookie)\\?["']?: *\\?["']?([A-Za-z0-9_.-]+=[ -~&&[^"'\\]]{8,})"#, cookies),
    ("curl ", r#"\<curlARGS(?:-b|--cookie) +["']?([A-Za-z0-9_.-]+=[ -~&&[^"'\\]]{8,})"#, cookies),
    // Addresses. A password may hold an `@` of its own, or a slash where that does not end a port.
    ("://", r#"://[^\s/:"'<>]*:([^\s/"'<>]+|[0-9]*[^\s0-9/"'<>][^\s@"'<>]{0,100})@"#, password),
    // With both, what would be its host has no dot or port, and its path another `@`.
    (
        "://",
        r#"://[^\s/:"'<>]*:([^\s/"'<>]*@[^\s.:/"'<>]*/(?::?[^\s:/"'<>]|/){0,60}[^\s:/="'<>])@"#,
        password,
    ),
    ("://", r"://([A-Za-z0-9_-]{20,})@", random_token),
    (
        "hook,infura.io,alchemy.com,ftqq.com",
        r"(?:hooks\.slack\.com/services|/api/webhooks|/bot/v2/hook|infura\.io/v3|alchemy\.com/v2|ftqq\.com)/([A-Za-z0-9/_-]{20,})",
        random_token,
    ),
    ("@tcp(,@unix(", r#"[A-Za-z0-9_]:([^\s"'`]+)@(?:tcp|unix)\("#, password),
    ("jdbc:oracle", r#"jdbc:oracle:[a-z]+:USER/([^\s"']+)@"#, password),
    (":5432:", r"(?m)^[A-Za-z0-9_.*-]+:5432:[A-Za-z0-9_*-]+:USER:([!-~]+)", password),
    // Commands.
    ("sshpass", r"\<sshpass +-p *WORD", password),
    (
        " login ",
        r"\<(?:docker|podman|nerdctl|registry|az|oc|cf|skopeo) loginARGS-p +WORD",
        password,
    ),
    ("vault login", r"\<vault login +WORD", random_token),
    ("secret set", r"\<secret setARGS(?:--body|-b|--value) +WORD", token),
    ("curl ", r#"\<curlARGS(?:-[uU] *|--(?:proxy-)?user[ =])["']?[^\s:]+:WORD"#, password),
    ("http -a,https -a", r#"\<https? -a +["']?[^\s:]+:WORD"#, password),
    ("net use", r"\<net (?:user +USER|useARGS/user:[^\s]+) +([^\s/*][!-~]*)", likely_password),
    (
        "sqlplus,expdp,impdp,rman ,sqlldr",
        r#"\<(?:sqlplus|expdp|impdp|rman|sqlldr)ARGS(?:userid=)?[A-Za-z0-9_]+/(?:"([^"\n]+)"|([!-~]+)@|([!-~]+))"#,
        password,
    ),
    (
        "sudo -,stdin,--with-token",
        r"\<(?:echo|printf) +(?:-[ne] +)?WORD *\| *(?:sudo +(?:-[a-z] +)*-[a-z]*S|[^\n|]*?(?:--password-stdin|--with-token|passwd --stdin))",
        password,
    ),
    ("chpasswd", r#"\<echo +["']?USER:([^\s"']+)["']? *\| *(?:sudo +)?chpasswd"#, password),
    (
        "securestring",
        r"(?i:ConvertTo-SecureString +(?:-(?:String|AsPlainText|Force) +)*)STRING",
        password,
    ),
    ("auth ", r"(?m)(?:^|[0-9\]]> )(?:AUTH|auth) +(?:USER +)?([!-~]+)\r?$", likely_password),
    (
        "requirepass,masterauth",
        r"(?m)(?:^[ \t]*|(?i:set) )(?:requirepass|masterauth) +WORD",
        password,
    ),
    ("machine ", r"\<machine\s+[!-~]+\s+login\s+[!-~]+\s+password\s+WORD", password),
    (
        "secret ,password ",
        r"\<(?:enable|username USER(?: privilege [0-9]+)?) (?:secret|password) (?:[0-9] )?WORD",
        likely_password,
    ),
    // SQL.
    (
        "identified ",
        r"(?i:identified +(?:with +[a-z0-9_']+ +)?(?:by|as) +(?:password +)?)STRING",
        sql_password,
    ),
    (
        "identified by",
        r"(?i:\b(?:user|role|to) +[!-~]+ +identified +by +)([!-~&&[^;'\x22]]+)(?:;| [A-Z])",
        password,
    ),
    (
        "password ",
        r"(?i:\b(?:user|role) +[!-~]+ +(?:[a-z]+ +){0,5}password +)'([^'\n](?:[^'\n]|'')*)'",
        password,
    ),
    ("set password", r"(?i:set +password +(?:for +[!-~]+ *)?= *(?:password\()?)STRING", password),
    // Calls that take a password after a user's name, or a key after what they sign.
    (
        "auth(,auth=(,auth = (,login(,credential(,credentials(,authentication(,wifi.begin(",
        r"(?:[aA]uth(?: ?= ?)?|[lL]ogin|Credentials?|Authentication|WiFi\.begin)\(OTHERSTRING[,)]",
        likely_password,
    ),
    (
        "getconnection(,mysqli,new pdo(",
        r"(?:getConnection|mysqli(?:_connect)?|new PDO)\(OTHEROTHERSTRING",
        password,
    ),
    ("connect(", r"[cC]onnect\(OTHEROTHERSTRING[,)]", likely_password),
    (
        "'root',\"root\",'admin',\"admin\",'postgres',\"postgres\",'sa',\"sa\"",
        r#"[(,] *["'](?:root|admin|postgres|sa)["'], *STRING[,)]"#,
        likely_password,
    ),
    ("jwt.", r"\<jwt\.(?:sign|verify|encode|decode)\((?:OTHER|\{[^{}\n]*\}, *)STRING", token),
    (
        "password').,password\").",
        r#"(?i:password)["']\)\.(?:type|fill|send_keys|sendKeys)\(STRING"#,
        likely_password,
    ),
    // The words from which a wallet is made.
    (
        "mnemonic,seed phrase,recovery phrase,助记词",
        r#"(?i:mnemonic|(?:seed|recovery) phrase|助记词)["']?(?: is|是|为)? ?[:=：]? *["'`]?([a-z]{3,8}(?: [a-z]{3,8}){11,23})(?:["'`\r\n。]|$)"#,
        |_| Some(SecretKind::PrivateKey),
    ),
    // An account and its password, side by side.
    (
        "root ,root/,admin ,admin/",
        r"[0-9](?:\.[0-9]{1,3}){3}(?::[0-9]+)?[ ,，]+(?:root|admin)[ /]+WORD",
        likely_password,
    ),
    (
        "login,account,cred,账号,帐号,账户,用户名,密码",
        r"(?:\b(?i:login|account|credentials|creds)(?:[:：]| is | are )|[账帐][号户]|用户名|密码)[是为:： ]*[A-Za-z][A-Za-z0-9_.@-]*(?: ?/ ?|:\b)WORD",
        likely_password,
    ),
    (
        "in with ,in as ,in using ,on with ,on as ",
        r"\b(?i:(?:log|sign) ?[io]n (?:with|as|using)) USER(?: ?/ ?|:\b)WORD",
        likely_password,
    ),
    ("登录,登陆", r"用 ?USER ?/ ?WORD ?登[录陆]", likely_password),
];

pub static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let rule = |pattern: String, judge| {
        Rule::new(&PARTS.iter().fold(pattern, |it, (name, part)| it.replace(name, part)), judge)
    };
    let commands = COMMANDS.iter().map(|(programs, flag)| {
        rule(format!(r"\<(?:{})ARGS{flag}WORD", programs.replace(' ', "|")), password as Judge)
    });
    let others = PATTERNS.iter().map(|(_, pattern, judge)| rule((*pattern).to_owned(), *judge));
    others.chain(commands).collect()
});

/// For each of [`RULES`], the texts without one of which it cannot match.
pub fn needed_texts() -> impl Iterator<Item = Vec<String>> {
    let commands = COMMANDS.iter().map(|(programs, _)| {
        programs.split(' ').flat_map(|it| [format!("{it} "), format!("{it}.exe ")]).collect()
    });
    let others = PATTERNS.iter().map(|(needed, ..)| needed.split(',').map(str::to_owned).collect());
    others.chain(commands)
}

/// A program that reads keys has their first and last lines with nothing between.
fn private_key(found: &Captures) -> Option<SecretKind> {
    let mut runs = value(found).split(|it: char| !it.is_ascii_alphanumeric() && !"+/".contains(it));
    runs.any(|run| run.len() >= 16 && words::is_random(run)).then_some(SecretKind::PrivateKey)
}

fn password(found: &Captures) -> Option<SecretKind> {
    // As in `docker run --name mysql -p3306:3306`.
    let is_ports = value(found).contains(':') && !words::has_letter(value(found));
    let is_secret =
        !is_ports && values::is_secret(Name::PASSWORD, value(found), ValueContext::Literal);
    is_secret.then_some(SecretKind::Password)
}

/// For a place where prose may stand too.
fn likely_password(found: &Captures) -> Option<SecretKind> {
    values::is_secret(Name::PASSWORD, value(found), ValueContext::Unclear)
        .then_some(SecretKind::Password)
}

/// Prose says `identified by "name"` too, but seldom in capitals or with single quotes.
fn sql_password(found: &Captures) -> Option<SecretKind> {
    let is_sql = found[0].starts_with("IDENTIFIED") || found[0].ends_with('\'');
    if is_sql { password(found) } else { likely_password(found) }
}

fn token(found: &Captures) -> Option<SecretKind> {
    let text = value(found);
    let is_variable = text.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    password(found).filter(|_| !is_variable).map(|_| SecretKind::Token)
}

fn random_token(found: &Captures) -> Option<SecretKind> {
    token(found).filter(|_| words::is_random(value(found)) || words::has_digit(value(found)))
}

/// A cookie that only holds a preference is readable, and has no name such as `session`.
fn cookies(found: &Captures) -> Option<SecretKind> {
    let mut cookies = value(found).split(';').filter_map(|cookie| cookie.trim().split_once('='));
    let is_secret = |(name, text): (&str, &str)| {
        let is_named = Name::parse(name).is_some() && words::has_digit(text);
        let is_one_word = text.len() >= 8 && !text.contains(' ') && !values::is_placeholder(text);
        is_one_word && (is_named || words::is_random(text))
    };
    cookies.any(is_secret).then_some(SecretKind::Token)
}
