//! Sends OpenDAL's requests, with the system's TLS and proxy, and names what a server refuses.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use drydock_base::api::{Error, Job, Result};
use opendal::{Buffer, ErrorKind, HttpBody, HttpTransport};
use parking_lot::Mutex;
use ureq::http::{HeaderMap, Method, Request, Response, StatusCode, header, request};
use url::Url;

use super::address::{is_in_domain, is_loopback};
use super::unreachable;

const CONNECT_TIME: Duration = Duration::from_secs(15);
const ANSWER_TIME: Duration = Duration::from_mins(2);
/// For a whole pack on a slow line.
const BODY_TIME: Duration = Duration::from_mins(15);
const MAX_BODY_BYTES: u64 = 256 << 20;
/// Jianguoyun allows a free account 600 requests in this time, for all its computers together.
const LIMIT_PERIOD: Duration = Duration::from_mins(30);
const MOST_REQUESTS: usize = 250;

static SENT_TO_JIANGUOYUN: Mutex<RecentRequests> = Mutex::new(RecentRequests(VecDeque::new()));

struct RecentRequests(VecDeque<Instant>);

impl RecentRequests {
    /// Counts one more, if the limit allows it.
    fn try_add(&mut self, now: Instant) -> bool {
        self.0.retain(|sent| now.duration_since(*sent) < LIMIT_PERIOD);
        let is_allowed = self.0.len() < MOST_REQUESTS;
        if is_allowed {
            self.0.push_back(now);
        }
        is_allowed
    }
}

pub struct HttpClient {
    pub place: String,
    url: Url,
    agent: ureq::Agent,
    job: Job,
}

impl HttpClient {
    pub fn new(place: &str, url: Url, job: &Job) -> Self {
        let mut config = importers::http::config()
            .allow_non_standard_methods(true)
            .timeout_resolve(Some(CONNECT_TIME))
            .timeout_connect(Some(CONNECT_TIME))
            .timeout_send_body(Some(BODY_TIME))
            .timeout_recv_response(Some(ANSWER_TIME))
            .timeout_recv_body(Some(BODY_TIME));
        if is_loopback(&url) {
            config = config.proxy(None);
        }
        Self { place: place.to_owned(), url, agent: config.build().new_agent(), job: job.clone() }
    }

    /// Every request can be repeated, so one that fails on the way is sent once more.
    fn send(&self, head: &request::Parts, body: &[u8]) -> Result<Response<Vec<u8>>> {
        let mut answer = self.send_once(head, body)?;
        let is_passing = match &answer {
            Ok(answer) => matches!(answer.status().as_u16(), 500 | 502 | 504),
            Err(error) => matches!(error, ureq::Error::Io(_)),
        };
        if is_passing {
            answer = self.send_once(head, body)?;
        }
        let answer = answer.map_err(|error| unreachable(&self.place, error))?;
        let text =
            String::from_utf8_lossy(if answer.status().is_success() { &[] } else { answer.body() });
        match refusal(&self.place, &head.method, answer.status(), &text) {
            Some(error) => Err(error),
            None => Ok(answer),
        }
    }

    /// The outer error says that the job was cancelled.
    fn send_once(
        &self,
        head: &request::Parts,
        body: &[u8],
    ) -> Result<Result<Response<Vec<u8>>, ureq::Error>> {
        self.job.proceed()?;
        while is_in_domain(&self.url, "jianguoyun.com")
            && !SENT_TO_JIANGUOYUN.lock().try_add(Instant::now())
        {
            std::thread::sleep(Duration::from_millis(200));
            self.job.proceed()?;
        }
        let answer = if body.is_empty() && matches!(head.method, Method::GET | Method::DELETE) {
            // Some servers send a download elsewhere. The login does not follow.
            let request = self.agent.configure_request(Request::from_parts(head.clone(), ()));
            self.agent
                .run(request.max_redirects(if head.method == Method::GET { 5 } else { 0 }).build())
        } else {
            self.agent.run(Request::from_parts(head.clone(), body))
        };
        Ok(answer.and_then(|answer| {
            let (head, mut body) = answer.into_parts();
            Ok(Response::from_parts(head, body.with_config().limit(MAX_BODY_BYTES).read_to_vec()?))
        }))
    }

    /// The address in a `Link: <…>; rel="next"`. The login goes to no other server.
    fn next_page(&self, headers: &HeaderMap) -> Result<Option<Url>> {
        let links = headers.get_all(header::LINK).iter().filter_map(|value| value.to_str().ok());
        let mut links =
            links.flat_map(|value| value.split('<')).filter_map(|it| it.split_once('>'));
        let Some((address, _)) = links.find(|(_, rest)| rest.replace('"', "").contains("rel=next"))
        else {
            return Ok(None);
        };
        match self.url.join(address) {
            Ok(next) if next.origin() == self.url.origin() => Ok(Some(next)),
            _ => Err(unreachable(&self.place, "its listing goes on at another server")),
        }
    }
}

/// None for an answer that OpenDAL understands.
fn refusal(place: &str, method: &Method, status: StatusCode, text: &str) -> Option<Error> {
    let says = |words: &[&str]| words.iter().any(|word| text.contains(word));
    let writes = matches!(method.as_str(), "PUT" | "DELETE" | "MKCOL");
    let place = place.to_owned();
    Some(match status.as_u16() {
        200..300 => return None,
        // Jianguoyun says so under the status of a failed login too.
        _ if says(&["BlockedTemporarily", "SlowDown"]) => Error::VaultRateLimited { place },
        _ if says(&["QuotaExceeded", "StorageSpaceExhausted", "TrafficRateExhausted"]) => {
            Error::VaultFull { place }
        }
        _ if says(&["RequestTimeTooSkewed"]) => Error::WrongClock { place },
        _ if says(&["InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken"]) => {
            Error::VaultLogin { place }
        }
        _ if says(&["NoSuchBucket"]) => Error::VaultMissing { place },
        429 => Error::VaultRateLimited { place },
        507 => Error::VaultFull { place },
        // The folder is there already.
        405 if method == "MKCOL" => return None,
        403 | 405 if writes => Error::VaultReadOnly { place },
        401 | 403 => Error::VaultLogin { place },
        404 => return None,
        status => unreachable(&place, format!("it answered {method} with HTTP {status}")),
    })
}

#[derive(Clone)]
pub struct Transport {
    client: Arc<HttpClient>,
    /// Where the last listing goes on.
    next_page: Arc<Mutex<Option<Url>>>,
}

impl Transport {
    pub fn new(client: &Arc<HttpClient>) -> Self {
        Self { client: client.clone(), next_page: Arc::default() }
    }

    pub fn has_next_page(&self) -> bool {
        self.next_page.lock().is_some()
    }

    fn exchange(&self, request: Request<Buffer>) -> Result<Response<HttpBody>> {
        let (mut head, body) = request.into_parts();
        let is_listing = head.headers.get("depth").is_some_and(|depth| depth == "1");
        let page = self.next_page.lock().take_if(|_| is_listing);
        let bad_page = || unreachable(&self.client.place, "a page of its listing is missing");
        if let Some(page) = &page {
            head.uri = page.as_str().parse().map_err(|_| bad_page())?;
        }
        let (mut answer, body) = self.client.send(&head, &body.to_bytes())?.into_parts();
        // OpenDAL would take that for an empty folder.
        if page.is_some() && !answer.status.is_success() {
            return Err(bad_page());
        }
        if is_listing {
            *self.next_page.lock() = self.client.next_page(&answer.headers)?;
        }
        // WebDAV allows any success here, and OpenDAL only this one.
        if head.method == Method::DELETE && answer.status.is_success() {
            answer.status = StatusCode::NO_CONTENT;
        }
        let body = HttpBody::new(futures::stream::iter([Ok(Buffer::from(body))]), None);
        Ok(Response::from_parts(answer, body))
    }
}

impl HttpTransport for Transport {
    /// It blocks, as all its callers do.
    async fn fetch(&self, request: Request<Buffer>) -> opendal::Result<Response<HttpBody>> {
        let failed =
            |error| opendal::Error::new(ErrorKind::Unexpected, "not sent").set_source(error);
        self.exchange(request).map_err(failed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requests_past_the_limit_wait_until_the_oldest_has_aged() {
        let (mut recent, start) = (RecentRequests(VecDeque::new()), Instant::now());
        let at = |seconds| start + Duration::from_secs(seconds);
        assert_eq!((0..1000).filter(|second| recent.try_add(at(*second))).count(), MOST_REQUESTS);
        assert_eq!(
            [1799, 1800, 1800].map(|second| recent.try_add(at(second))),
            [false, true, false]
        );
    }

    #[test]
    fn a_listing_goes_on_only_at_the_same_server() {
        let url = Url::parse("https://dav.example/dav/").unwrap();
        let client = HttpClient::new("place", url, &Job::default());
        let next = |link: &str| {
            let headers = HeaderMap::from_iter([(header::LINK, link.parse().unwrap())]);
            client.next_page(&headers).map(|url| url.map(String::from))
        };
        let second = Ok(Some("https://dav.example/dav/a?mk=2".to_owned()));
        assert_eq!(next(r#"<https://dav.example/dav/a?mk=2>; rel="next""#), second);
        assert_eq!(next("</dav/a>; rel=prev, </dav/a?mk=2>; rel=next"), second);
        assert_eq!(next(r#"</dav/a>; rel="prev""#), Ok(None));
        assert!(next(r#"<https://other.example/>; rel="next""#).is_err());
    }
}
