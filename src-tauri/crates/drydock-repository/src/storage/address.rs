//! What the user names as a place.

use std::net::IpAddr;
use std::path::PathBuf;

use drydock_base::api::{Error, Result, VaultPlace};
use dsh_home::files;
use percent_encoding::percent_decode_str;
use url::{Host, Url};

const DEFAULT_REGION: &str = "us-east-1";
const HOLDS_LOGIN: &str = "it holds a login, which must be given apart from it";

#[derive(Debug, PartialEq)]
pub enum PlaceAddress {
    Folder(PathBuf),
    WebDav(Url),
    S3 { bucket: String, prefix: String, endpoint: Url, region: String },
}

impl PlaceAddress {
    pub fn parse(place: &VaultPlace) -> Result<Self> {
        let address = place.address.trim();
        let Some((scheme, rest)) = address.split_once("://") else {
            if address.is_empty() {
                return Err(bad_place("it is empty"));
            }
            let start = address.split(['/', '\\']).next().unwrap_or_default();
            if start.split_once('@').is_some_and(|(login, _)| login.contains(':')) {
                return Err(bad_place(HOLDS_LOGIN));
            }
            return Ok(Self::Folder(files::resolve(address.as_ref())));
        };
        if !scheme.eq_ignore_ascii_case("s3") {
            return parse_url(address, place.allow_http).map(Self::WebDav);
        }
        let (bucket, prefix) = rest.split_once('/').unwrap_or((rest, ""));
        let is_name = |text: &str| {
            !text.is_empty()
                && text.chars().all(|it| it.is_ascii_alphanumeric() || "-._".contains(it))
        };
        let region = given(&place.region).unwrap_or(DEFAULT_REGION);
        if !is_name(bucket) || !is_name(region) {
            return Err(bad_place("its bucket or its region is no valid name"));
        }
        let endpoint = match given(&place.endpoint) {
            Some(endpoint) if endpoint.contains("://") => endpoint.to_owned(),
            Some(host) => format!("https://{host}"),
            None if region.starts_with("cn-") => format!("https://s3.{region}.amazonaws.com.cn"),
            None => format!("https://s3.{region}.amazonaws.com"),
        };
        Ok(Self::S3 {
            bucket: bucket.to_owned(),
            prefix: prefix.trim_matches('/').to_owned(),
            endpoint: parse_url(&endpoint, place.allow_http)?,
            region: region.to_owned(),
        })
    }

    /// The same for every spelling of one place.
    pub fn to_place(&self) -> VaultPlace {
        let text = |url: &Url| readable(url).trim_end_matches('/').to_owned();
        match self {
            Self::Folder(path) => VaultPlace::at(path.display().to_string()),
            Self::WebDav(url) => {
                VaultPlace { allow_http: url.scheme() == "http", ..VaultPlace::at(text(url)) }
            }
            Self::S3 { bucket, prefix, endpoint, region } => VaultPlace {
                address: format!("s3://{bucket}/{prefix}").trim_end_matches('/').to_owned(),
                endpoint: Some(text(endpoint)),
                region: Some(region.clone()),
                allow_http: endpoint.scheme() == "http",
            },
        }
    }
}

/// With its letters as they were typed, where that still is the same address.
fn readable(url: &Url) -> String {
    let decoded = percent_decode_str(url.as_str()).decode_utf8_lossy();
    let is_plain = |it: char| it.is_alphanumeric() || it.is_ascii_graphic() || it == ' ';
    let is_same = Url::parse(decoded.trim_end_matches('/'))
        .is_ok_and(|it| it.path().trim_end_matches('/') == url.path().trim_end_matches('/'));
    if is_same && decoded.chars().all(is_plain) { decoded.into_owned() } else { url.to_string() }
}

fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

/// Its errors never repeat `text`, which may hold a password.
fn parse_url(text: &str, allow_http: bool) -> Result<Url> {
    let url = Url::parse(text).map_err(|error| bad_place(&error.to_string()))?;
    if !matches!(url.scheme(), "http" | "https") {
        Err(bad_place("it is no folder, and starts with neither https:// nor s3://"))
    } else if text.split('/').nth(2).is_some_and(|host| host.contains('@')) {
        Err(bad_place(HOLDS_LOGIN))
    } else if url.query().is_some() || url.fragment().is_some() {
        Err(bad_place("it has a ? or a #, as the address of a web page does"))
    } else if url.scheme() == "http" && !allow_http && !is_loopback(&url) {
        Err(Error::PlainHttp { place: url.into() })
    } else {
        Ok(url)
    }
}

pub(super) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => IpAddr::from(address).is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

pub(super) fn is_in_domain(url: &Url, domain: &str) -> bool {
    url.domain().and_then(|name| name.strip_suffix(domain)).is_some_and(|rest| rest.ends_with('.'))
}

fn bad_place(detail: &str) -> Error {
    Error::BadPlace { detail: detail.to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(address: &str) -> Result<VaultPlace> {
        PlaceAddress::parse(&VaultPlace::at(address.to_owned())).map(|it| it.to_place())
    }

    #[test]
    fn every_spelling_of_a_place_gives_the_same() {
        for (typed, address) in [
            (" HTTPS://Dav.Example:443/a b/ ", "https://dav.example/a b"),
            ("https://dav.example/%E6%88%91的", "https://dav.example/我的"),
            ("https://dav.example/a%2Fb%3F", "https://dav.example/a%2Fb%3F"),
            ("https://dav.example/a%20/", "https://dav.example/a%20"),
            ("http://[::1]:80/", "http://[::1]"),
            ("S3://bucket/", "s3://bucket"),
            ("s3://bucket//a/b/", "s3://bucket/a/b"),
        ] {
            let place = parse(typed).unwrap();
            assert_eq!(place.address, address);
            assert_eq!(PlaceAddress::parse(&place).unwrap().to_place(), place);
        }
    }

    #[test]
    fn a_bad_place_is_refused_without_its_password() {
        for (typed, code) in [
            ("https://ann:tide@dav.example/", "bad-place"),
            ("https://ann:tide/x@dav.example/", "bad-place"),
            ("ann:tide@dav.example/x", "bad-place"),
            ("s3://ann:tide@bucket", "bad-place"),
            ("https://dav.example/?password=tide", "bad-place"),
            ("ftp://ann:tide@dav.example", "bad-place"),
            ("http://dav.example", "plain-http"),
            ("http://localhost.example", "plain-http"),
            (" ", "bad-place"),
        ] {
            let error = parse(typed).unwrap_err();
            assert_eq!(error.code(), code, "{typed}");
            assert!(!error.to_string().contains("tide"), "{error}");
        }
    }
}
