//! One exchange with the plugin: its greeting, a request and an answer, each a line of JSON.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::files;

const PROTOCOL: u32 = 1;
/// These change nothing, and so need no proof that the caller may write to the home.
const ONLY_LOOKING: [&str; 2] = ["status", "verdict"];
const MAX_LINE: u64 = 16 << 20;

#[derive(Debug, thiserror::Error)]
pub enum LinkError {
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Where a link listens, as its record in the home says.
#[derive(Clone, PartialEq, Eq, Deserialize)]
pub struct LinkAddress {
    protocol: u32,
    endpoint: PathBuf,
    token: String,
    /// The folder of the record, where a caller proves that it can write to the home.
    #[serde(skip)]
    folder: PathBuf,
}

#[derive(Deserialize)]
struct Greeting {
    nonce: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Answer {
    Result(Value),
    Error { message: String },
}

impl LinkAddress {
    pub fn read(folder: &Path, record: &str) -> Option<Self> {
        let address: Self =
            serde_json::from_slice(&std::fs::read(folder.join(record)).ok()?).ok()?;
        (address.protocol == PROTOCOL).then(|| Self { folder: folder.to_owned(), ..address })
    }

    pub fn call<T: DeserializeOwned>(
        &self,
        op: &'static str,
        params: Value,
        patience: Duration,
    ) -> Result<T, LinkError> {
        // A named pipe takes no timeout, so the exchange gets a thread that can be left behind.
        let (address, (sender, answer)) = (self.clone(), mpsc::channel());
        std::thread::Builder::new()
            .spawn(move || _ = sender.send(address.exchange(op, &params, patience)))?;
        match answer.recv_timeout(patience).map_err(io::Error::other)?? {
            Answer::Result(result) => Ok(serde_json::from_value(result).map_err(io::Error::from)?),
            Answer::Error { message } => Err(LinkError::Refused(message)),
        }
    }

    fn exchange(&self, op: &str, params: &Value, patience: Duration) -> io::Result<Answer> {
        let mut stream = BufReader::new(connect(&self.endpoint, patience)?);
        let Greeting { nonce } = read_line(&mut stream)?;
        let _proof = (!ONLY_LOOKING.contains(&op)).then(|| self.prove(&nonce)).transpose()?;
        let request = json!({"token": self.token, "op": op, "params": params});
        stream.get_mut().write_all(format!("{request}\n").as_bytes())?;
        read_line(&mut stream)
    }

    /// The file is removed again when this is dropped, unless the link has taken it.
    fn prove(&self, nonce: &str) -> io::Result<tempfile::TempPath> {
        hex::decode(nonce).map_err(io::Error::other)?;
        let path = self.folder.join(format!("{nonce}.proof"));
        files::private().create_new(true).open(&path)?;
        tempfile::TempPath::try_from_path(path)
    }
}

fn read_line<T: DeserializeOwned>(stream: &mut impl BufRead) -> io::Result<T> {
    let mut line = Vec::new();
    match stream.take(MAX_LINE).read_until(b'\n', &mut line)? {
        0 => Err(io::Error::new(io::ErrorKind::UnexpectedEof, "DSH closed the connection")),
        _ => Ok(serde_json::from_slice(&line)?),
    }
}

#[cfg(unix)]
fn connect(endpoint: &Path, patience: Duration) -> io::Result<impl Read + Write> {
    let stream = std::os::unix::net::UnixStream::connect(endpoint)?;
    // Or a DSH that is suspended would keep one thread for each call.
    stream.set_read_timeout(Some(patience))?;
    Ok(stream)
}

#[cfg(windows)]
fn connect(endpoint: &Path, _: Duration) -> io::Result<impl Read + Write> {
    const ERROR_PIPE_BUSY: i32 = 231;
    let open = || std::fs::File::options().read(true).write(true).open(endpoint);
    for _ in 0..50 {
        match open() {
            Err(error) if error.raw_os_error() == Some(ERROR_PIPE_BUSY) => {
                std::thread::sleep(Duration::from_millis(20));
            }
            opened => return opened,
        }
    }
    open()
}
