//! Stands before a server, counts the requests, and makes any of them go wrong.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

/// What becomes of one request.
pub enum Treatment {
    Pass,
    /// The server never sees it.
    Answer(u16, &'static str),
    /// The server gets half of its body as if that were all, and the client no answer.
    CutOnTheWay,
    /// The server does it, and the client gets no answer.
    CutAfterwards,
    /// A listing has only this many entries, and a `Link` to the rest.
    Pages(usize),
    /// A listing lacks the entries whose names hold this, and does not say so.
    Without(String),
}

#[derive(Debug, Clone)]
pub struct HttpRequest {
    pub method: String,
    pub path: String,
    /// Counted from 0, since the last [`Proxy::treat`].
    pub number: usize,
}

type Rule = Box<dyn FnMut(&HttpRequest) -> Treatment + Send>;

struct ProxyState {
    rule: Rule,
    seen: Vec<HttpRequest>,
}

pub struct Proxy {
    state: Arc<Mutex<ProxyState>>,
    pub url: String,
}

impl Proxy {
    /// It serves one request at a time.
    pub fn before(port: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let rule = Box::new(|_: &HttpRequest| Treatment::Pass);
        let state = Arc::new(Mutex::new(ProxyState { rule, seen: Vec::new() }));
        let shared = Arc::downgrade(&state);
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let Some(state) = shared.upgrade() else { break };
                // The client may have been killed.
                let _ = serve(client, port, &mut state.lock().unwrap());
            }
        });
        Self { state, url }
    }

    pub fn treat(&self, rule: impl FnMut(&HttpRequest) -> Treatment + Send + 'static) {
        *self.state.lock().unwrap() = ProxyState { rule: Box::new(rule), seen: Vec::new() };
    }

    pub fn pass(&self) {
        self.treat(|_| Treatment::Pass);
    }

    /// Since the last [`Self::treat`].
    pub fn requests(&self) -> Vec<HttpRequest> {
        self.state.lock().unwrap().seen.clone()
    }
}

fn serve(mut client: TcpStream, port: u16, state: &mut ProxyState) -> io::Result<()> {
    let mut reader = BufReader::new(&client);
    let lines = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let mut head: Vec<_> = lines.collect();
    let first: Vec<_> = head.first().map_or("", String::as_str).split(' ').collect();
    let [method, path, _] = first[..] else { return Ok(()) };
    let request =
        HttpRequest { method: method.into(), path: path.into(), number: state.seen.len() };
    let length =
        head.iter().find_map(|it| it.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;
    state.seen.push(request.clone());
    let treatment = (state.rule)(&request);
    match treatment {
        Treatment::Answer(status, text) => {
            return send(&mut client, &format!("HTTP/1.1 {status} Refused"), text.as_bytes());
        }
        Treatment::CutOnTheWay if request.method != "PUT" => return Ok(()),
        Treatment::CutOnTheWay => body.truncate(body.len() / 2),
        _ => {}
    }
    // HTTP/1.0 has the server send its answer plain, and then close.
    let (path, page) = request.path.split_once("?from=").unwrap_or((&request.path, "0"));
    head[0] = format!("{} {path} HTTP/1.0", request.method);
    let (mut server, mut reply) = (TcpStream::connect(("127.0.0.1", port))?, Vec::new());
    send(&mut server, &head.join("\r\n"), &body)?;
    server.read_to_end(&mut reply)?;
    let end = reply.windows(4).position(|it| it == b"\r\n\r\n").unwrap();
    let (mut head, body) = (String::from_utf8_lossy(&reply[..end]).into_owned(), &reply[end + 4..]);
    let is_listing = request.method == "PROPFIND" && head.contains(" 207 ");
    match treatment {
        Treatment::CutOnTheWay | Treatment::CutAfterwards => Ok(()),
        Treatment::Pages(size) if is_listing => {
            let first: usize = page.parse().unwrap();
            let (body, count) = keep_entries(body, |at, _| (first..first + size).contains(&at));
            if first + size < count {
                head += &format!("\r\nLink: <{path}?from={}>; rel=\"next\"", first + size);
            }
            send(&mut client, &head, body.as_bytes())
        }
        Treatment::Without(name) if is_listing => {
            send(&mut client, &head, keep_entries(body, |_, it| !it.contains(&name)).0.as_bytes())
        }
        _ => send(&mut client, &head, body),
    }
}

/// Also returns how many entries it had.
fn keep_entries(listing: &[u8], keeps: impl Fn(usize, &str) -> bool) -> (String, usize) {
    const END: &str = "</D:response>";
    let listing = str::from_utf8(listing).unwrap();
    let (start, end) =
        (listing.find("<D:response>").unwrap(), listing.rfind(END).unwrap() + END.len());
    let entries: Vec<_> = listing[start..end].split_inclusive(END).collect();
    let kept = entries.iter().enumerate().filter(|(at, entry)| keeps(*at, entry));
    let kept: String = kept.map(|(_, entry)| *entry).collect();
    ([&listing[..start], &kept, &listing[end..]].concat(), entries.len())
}

/// Sends a request or a reply, with the true length of its `body`.
fn send(peer: &mut TcpStream, head: &str, body: &[u8]) -> io::Result<()> {
    let is_replaced = |line: &&str| {
        ["content-length:", "connection:"].iter().any(|it| line.to_lowercase().starts_with(it))
    };
    let head = Vec::from_iter(head.lines().filter(|line| !is_replaced(line))).join("\r\n");
    let head = format!("{head}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len());
    peer.write_all(&[head.as_bytes(), body].concat())
}
