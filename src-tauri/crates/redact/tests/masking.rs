use std::path::Path;
use std::time::Instant;

use redact::{MaskCounts, RedactOptions, Redactor, SecretKind};
use serde_json::{Value, json};

/// Made up here, so that no file of the project holds anything that looks like a key.
fn random(length: usize) -> String {
    "a1B2c3D4e5".chars().cycle().take(length).collect()
}

fn secrets() -> Redactor {
    Redactor::new(RedactOptions { personal: false, user_home: Some(Path::new("/home/ann")) })
}

fn everything() -> Redactor {
    Redactor::new(RedactOptions { personal: true, user_home: None })
}

#[test]
fn a_key_is_known_by_its_shape_wherever_it_stands() {
    for (key, kind) in [
        (format!("sk-{}", random(32)), SecretKind::ApiKey),
        (format!("sk-ant-api03-{}_{}", random(40), random(40)), SecretKind::ApiKey),
        (format!("AKIA{}", random(16).to_uppercase()), SecretKind::ApiKey),
        (format!("AIza{}", random(35)), SecretKind::ApiKey),
        (format!("LTAI{}", random(20)), SecretKind::ApiKey),
        (format!("ghp_{}", random(36)), SecretKind::Token),
        (format!("xoxb-1234-{}", random(24)), SecretKind::Token),
        (format!("eyJ{}.eyJ{}.{}", random(17), random(30), random(43)), SecretKind::Token),
    ] {
        for (before, after) in
            [("", ""), ("我的密钥是", "，别外传"), (r"one\n", r"\n"), ("K='", "'"), ("\x1b[1m", "")]
        {
            let (text, mut found) = (format!("{before}{key}{after}"), MaskCounts::new());
            let masked = secrets().mask_counting(&text, &mut found);
            assert_eq!(masked, format!("{before}{}{after}", kind.mark()));
            assert_eq!(found, MaskCounts::from([(kind, 1)]), "{text}");
        }
    }
}

#[test]
fn a_value_is_known_by_its_name() {
    for (text, masked) in [
        ("DB_PASSWORD=lighthouse", "DB_PASSWORD=[redacted password]"),
        ("POSTGRES_PASSWORD: harbour", "POSTGRES_PASSWORD: [redacted password]"),
        ("password: tide4ever\nuser: ann", "password: [redacted password]\nuser: ann"),
        (r#"{"password": "low water"}"#, r#"{"password": "[redacted password]"}"#),
        (r#"{\"apiKey\":\"9f8e7d6c5b\"}"#, r#"{\"apiKey\":\"[redacted API key]\"}"#),
        ("aws_secret_access_key = q7/Zp+41mmXe", "aws_secret_access_key = [redacted API key]"),
        ("/cb?access_token=77aa88bb99&x=1", "/cb?access_token=[redacted token]&x=1"),
        ("数据库密码：haiyang，谢谢", "数据库密码：[redacted password]，谢谢"),
        ("login --api-key 12ab34cd56 now", "login --api-key [redacted API key] now"),
        ("redis://:p@ss@cache:6379/0", "redis://:[redacted password]@cache:6379/0"),
        ("postgres://ann:Ab@kd/lq#Px@db/x", "postgres://ann:[redacted password]@db/x"),
        ("https://ann:tide@npm/@ann/x", "https://ann:[redacted password]@npm/@ann/x"),
        ("https://ann:tide@a.com/b.git@v2", "https://ann:[redacted password]@a.com/b.git@v2"),
        (
            "redis://:ebb1@a/0,redis://:ebb2@b/0",
            "redis://:[redacted password]@a/0,redis://:[redacted password]@b/0",
        ),
        (r#"{"password": "Low4 tide Ebb"}"#, r#"{"password": "[redacted password]"}"#),
        ("curl -s -u ann:tide host", "curl -s -u ann:[redacted password] host"),
        ("Authorization: Basic YW5uOnRpZGU=", "Authorization: Basic [redacted token]"),
        ("Cookie: sid=abcdef123; a=b\nHost: x", "Cookie: [redacted token]\nHost: x"),
    ] {
        assert_eq!(secrets().mask(text), masked);
        assert_eq!(secrets().mask(masked), masked);
    }
}

#[test]
fn a_name_counts_in_markdown_code_and_settings() {
    let key = random(20);
    for (before, secret, after, kind) in [
        ("password: `", "low4tide", "`", SecretKind::Password),
        ("**Password:** ", "low4tide", " now", SecretKind::Password),
        ("**API_KEY**: ", &key, "", SecretKind::ApiKey),
        ("`API key`: `", &key, "`", SecretKind::ApiKey),
        ("DB_PASSWORD=", "Xk9(mP&2v;L8", " run", SecretKind::Password),
        ("os.environ[\"API_KEY\"] = \"", &key, "\"", SecretKind::ApiKey),
        ("const apiKey: string = '", &key, "';", SecretKind::ApiKey),
        ("headers[\"Authorization\"] = \"Basic ", &key, "\"", SecretKind::Token),
        ("<db.password>", "low tide", "</db.password>", SecretKind::Password),
        ("Uid=ann;Pwd=", "low4tide", ";", SecretKind::Password),
        ("password: ", "lighthouse", "\n", SecretKind::Password),
        ("  password: ", "admin", "\r\n  host: db", SecretKind::Password),
        ("db_password = ", "tide", r"\nport = 1", SecretKind::Password),
        ("api_key = ", "qZwXeCrVtByNuMiKoLpA", " # mine", SecretKind::ApiKey),
        ("spring.datasource.password=", "lighthouse", "", SecretKind::Password),
        ("postgres://ann:", "ab/cd12+x", "@host/db", SecretKind::Password),
    ] {
        let masked = format!("{before}{}{after}", kind.mark());
        assert_eq!(secrets().mask(&format!("{before}{secret}{after}")), masked);
        assert_eq!(secrets().mask(&masked), masked);
    }
}

#[test]
fn code_and_prose_stay_as_they_are() {
    for text in [
        "let token = lexer.next_token();",
        "password: string;",
        "password = None\nshow_password: false\nself.password = password\n  password: bytes",
        "Type your password: then press Enter. token = currentAccessTokenOfUser",
        "def f(password: Optional[str], token: str = None): connect(password=self.password)",
        "DB_PASSWORD=$(cat file); API_KEY=$KEY;run PWD=/srv/app",
        "if (password === other1234) {}",
        "max_tokens: 4096, inputTokens=123456789",
        "api_key = os.environ[\"DEEPSEEK_API_KEY\"]",
        "API_KEY=your_api_key_goes_here_1",
        "PASSWORD=$DB_PASSWORD postgres://ann:${PASSWORD}@db",
        "class=\"sk-folding-cube-container task-1234567890abcdefghijklmn\"",
        "https://example.com:8080/a@b commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "/home/anna and /srv/home/ann, ann@example.com, 13812345678",
    ] {
        assert_eq!(secrets().mask(text), text);
    }
}

#[test]
fn code_messages_and_names_that_mention_a_secret_stay() {
    for text in include_str!("harmless.txt").lines().map(|line| line.replace('⏎', "\n")) {
        assert_eq!(secrets().mask(&text), text);
    }
}

#[test]
fn a_password_goes_whole_whatever_signs_it_holds() {
    for password in [
        "Ab&9xKq27Lm",
        "t,1;de(9",
        "Keel's#77",
        "%9{tide}x",
        "john.smith1984",
        "Str0ng_Pass",
        "tide_4ever",
        "NewPassword1",
    ] {
        for before in ["password: ", "  db_pass: ", "DB_PASSWORD=", "spring.redis.password="] {
            for after in ["", "\nport: 1"] {
                let masked = format!("{before}[redacted password]{after}");
                assert_eq!(secrets().mask(&format!("{before}{password}{after}")), masked);
            }
        }
    }
}

#[test]
fn a_doubled_quote_does_not_end_a_password_in_sql() {
    for start in ["CREATE USER app IDENTIFIED BY", "ALTER ROLE app WITH PASSWORD"] {
        let query = format!("{start} 'Ab92kd''lqPx';");
        assert_eq!(secrets().mask(&query), format!("{start} '{}';", SecretKind::Password.mark()));
    }
}

#[test]
fn a_long_key_goes_whole() {
    let text = format!("client-key-data: {}==\nuser: ann", random(2000));
    assert_eq!(secrets().mask(&text), "client-key-data: [redacted API key]\nuser: ann");
}

#[test]
fn the_words_of_a_wallet_are_a_private_key() {
    let words = ["tide keel mast buoy"; 3].join(" ");
    assert_eq!(secrets().mask(&format!("助记词：{words}。")), "助记词：[redacted private key]。");
}

#[test]
fn time_grows_with_the_length_and_no_faster() {
    let pieces = "key=|password=“|password: a1 |token|sk-|eyJ1.|://a:|mysql -x |echo a |<password>\
        |密码是|'pwd', '|INSERT INTO a (b) VALUES (|-----BEGIN PRIVATE KEY-----|Cookie: a=|\u{1b}[1m";
    for piece in pieces.split('|') {
        let time = |bytes: usize| {
            let (text, start) = (piece.repeat(bytes / piece.len()), Instant::now());
            secrets().mask(&text);
            start.elapsed()
        };
        // The first run compiles patterns. Of the others the best counts, since the machine may be busy.
        time(4_000);
        let is_linear = (0..5).any(|_| time(4_000) * 64 > time(64_000));
        assert!(is_linear, "{piece}");
    }
}

#[test]
fn a_private_key_goes_whole_even_if_it_is_cut_short() {
    let line = |word| format!("-----{word} OPENSSH PRIVATE KEY-----");
    let (begin, end, body) = (line("BEGIN"), line("END"), random(64));
    for key in [
        format!("{begin}\r\n{body}\r\nAb==\r\n{end}"),
        format!("{begin}\n2: Proc-Type: 4,ENCRYPTED\n3: {body}\n4: {end}"),
        format!(r"{begin}\n{body}\n{body}"),
    ] {
        assert_eq!(secrets().mask(&format!("a {key} …b")), "a [redacted private key] …b");
    }
}

#[test]
fn the_home_path_becomes_a_tilde_however_it_is_spelt() {
    assert_eq!(secrets().mask("/home/ann /home/ann/a:/home/ann/b在/home/ann里"), "~ ~/a:~/b在~里");
    let windows = Redactor::new(RedactOptions {
        personal: false,
        user_home: Some(r"C:\Users\张三".as_ref()),
    });
    assert_eq!(windows.mask(r"c:\\users\\张三\\a C:/Users/张三/b"), r"~\\a ~/b");
    let rootless = Redactor::new(RedactOptions { personal: false, user_home: Some("/".as_ref()) });
    assert_eq!(rootless.mask("/a / b"), "/a / b");
}

#[test]
fn personal_data_goes_on_request_if_its_checksum_holds() {
    for (text, kind) in [
        ("ann.lee+tide@mail.example.com", SecretKind::Email),
        ("13812345678", SecretKind::Phone),
        ("+44 20 7946 0958", SecretKind::Phone),
        ("(415) 555-0132", SecretKind::Phone),
        ("11010519491231002X", SecretKind::NationalId),
        ("4111 1111 1111 1111", SecretKind::BankCard),
        ("GB82 WEST 1234 5698 7654 32", SecretKind::BankCard),
        ("203.0.113.9", SecretKind::IpAddress),
        ("2001:db8::8a2e:7334", SecretKind::IpAddress),
    ] {
        assert_eq!(everything().mask(&format!("是{text}。")), format!("是{}。", kind.mark()));
    }
    let harmless = "110105194912310021 4111111111111112 1767225600000 127.0.0.1 1.2.3.4.5 999.1.1.1 \
        12:30:45 logo@2x.png git@example.com:a/b";
    assert_eq!(everything().mask(harmless), harmless);
}

#[test]
fn json_stays_json() {
    let text =
        json!({"password": "a\"b\\c", "env": ["HOME=/home/ann\nTOKEN=\"1a2b3c4d5e\""], "n": 1});
    let mut found = MaskCounts::new();
    let masked = secrets().mask_json_text(&text.to_string(), &mut found).parse::<Value>().ok();
    let expected = json!({"password": "[redacted password]", "env": ["HOME=~\nTOKEN=\"[redacted token]\""], "n": 1});
    assert_eq!((masked, found.len()), (Some(expected), 3));
    let mut variable = json!({"name": "DB_PASSWORD", "value": "low4tide", "pwd": 246810});
    secrets().mask_json(&mut variable, &mut found);
    assert_eq!([&variable["value"], &variable["pwd"]], ["[redacted password]"; 2]);
    let hidden = r#"{"a": "/home/ann", "a": 1, "/home/ann/b": 2}"#;
    assert_eq!(secrets().mask_json_text(hidden, &mut found), r#"{"a":1,"~/b":2}"#);
}
