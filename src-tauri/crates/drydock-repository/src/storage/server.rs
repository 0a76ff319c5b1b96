//! A place on WebDAV or S3, which OpenDAL speaks.

use std::error::Error as _;
use std::sync::Arc;

use bytes::Bytes;
use drydock_base::api::{Error, Job, Result, VaultLogin};
use futures::executor::block_on;
use opendal::{ErrorKind, HttpTransporter, OperationContext, Operator, services};
use percent_encoding::percent_decode_str;
use url::Url;

use super::address::{PlaceAddress, is_in_domain};
use super::http::{HttpClient, Transport};
use super::{ListedName, unreachable};

/// These serve S3 only with the bucket in the host's name.
const BUCKET_AS_HOST: [&str; 4] =
    ["aliyuncs.com", "myqcloud.com", "myhuaweicloud.com", "volces.com"];
/// A server whose pages never end is given up on.
const MOST_PAGES: usize = 1000;

pub struct ServerStorage {
    operator: Operator,
    client: Arc<HttpClient>,
    /// Before every name. It is empty, or ends in a slash.
    prefix: String,
    pub is_webdav: bool,
}

impl ServerStorage {
    pub fn new(place: &str, address: PlaceAddress, login: &VaultLogin, job: &Job) -> Result<Self> {
        let is_webdav = matches!(address, PlaceAddress::WebDav(_));
        let (operator, url, prefix) = match address {
            PlaceAddress::WebDav(url) => {
                // From the folder above, OpenDAL can make the place itself.
                let path = url.path().trim_end_matches('/');
                let (above, name) = path.rsplit_once('/').unwrap_or_default();
                let name = percent_decode_str(name).decode_utf8_lossy().into_owned();
                let endpoint = format!("{}{above}", url.origin().ascii_serialization());
                (webdav(&endpoint, login), url, name)
            }
            // Without a key, OpenDAL would look for one on the network.
            _ if login.user.is_empty() || login.password.is_empty() => {
                return Err(Error::VaultLogin { place: place.to_owned() });
            }
            PlaceAddress::S3 { bucket, prefix, endpoint, region } => {
                (s3(&endpoint, &bucket, &region, login), endpoint, prefix)
            }
            PlaceAddress::Folder(_) => return Err(Error::Internal),
        };
        let operator =
            operator.map_err(|error| Error::BadPlace { detail: error.message().to_owned() })?;
        let client = Arc::new(HttpClient::new(place, url, job));
        let prefix = if prefix.is_empty() { prefix } else { prefix + "/" };
        let operator = with_transport(operator, Transport::new(&client));
        Ok(Self { operator, client, prefix, is_webdav })
    }

    pub fn list(&self, folder: &str, recursive: bool) -> Result<Vec<ListedName>> {
        let (path, mut listed) = (format!("{}{folder}/", self.prefix), Vec::new());
        // OpenDAL reads one page of WebDAV. This transport turns each further call to the next.
        let transport = Transport::new(&self.client);
        let operator = with_transport(self.operator.clone(), transport.clone());
        for _ in 0..MOST_PAGES {
            let page = block_on(operator.list_with(&path).recursive(recursive).into_future());
            for entry in page.map_err(|error| self.explain(&error))? {
                let name = entry.name().trim_end_matches('/').to_owned();
                let size = entry.metadata().content_length();
                listed.push(ListedName { folder: folder.to_owned(), name, size });
            }
            if !transport.has_next_page() {
                return Ok(listed);
            }
        }
        Err(unreachable(&self.client.place, "its listing has no end"))
    }

    pub fn read(&self, name: &str) -> Result<Option<Bytes>> {
        match block_on(self.operator.read(&self.path(name))) {
            Ok(content) => Ok(Some(content.to_bytes())),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(self.explain(&error)),
        }
    }

    pub fn create_folder(&self, folder: &str) -> Result<()> {
        if !self.is_webdav {
            return Ok(());
        }
        let made = block_on(self.operator.create_dir(&format!("{}/", self.path(folder))));
        made.map_err(|error| self.explain(&error))
    }

    pub fn write(&self, name: &str, content: Vec<Bytes>) -> Result<()> {
        let written = block_on(self.operator.write(&self.path(name), content));
        written.map(drop).map_err(|error| self.explain(&error))
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        block_on(self.operator.delete(&self.path(name))).map_err(|error| self.explain(&error))
    }

    fn path(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    /// OpenDAL's own words quote the server's answer, which may quote the login.
    fn explain(&self, error: &opendal::Error) -> Error {
        let place = &self.client.place;
        match error.source().and_then(|source| source.downcast_ref::<Error>()) {
            Some(known) => known.clone(),
            None if error.kind() == ErrorKind::NotFound => {
                Error::VaultMissing { place: place.clone() }
            }
            None if self.is_webdav => unreachable(place, "its answer is not that of WebDAV"),
            None => unreachable(place, "its answer is not that of S3"),
        }
    }
}

fn webdav(endpoint: &str, login: &VaultLogin) -> opendal::Result<Operator> {
    let service = services::Webdav::default().endpoint(endpoint).disable_create_dir(true);
    Operator::new(service.username(&login.user).password(&login.password))
}

fn s3(endpoint: &Url, bucket: &str, region: &str, login: &VaultLogin) -> opendal::Result<Operator> {
    let mut service = services::S3::default()
        .endpoint(endpoint.as_str().trim_end_matches('/'))
        .bucket(bucket)
        .region(region)
        .access_key_id(&login.user)
        .secret_access_key(&login.password)
        .disable_config_load()
        .disable_ec2_metadata();
    if let Some(token) = &login.session_token {
        service = service.session_token(token);
    }
    if BUCKET_AS_HOST.iter().any(|domain| is_in_domain(endpoint, domain)) {
        service = service.enable_virtual_host_style();
    }
    Operator::new(service)
}

fn with_transport(operator: Operator, transport: Transport) -> Operator {
    operator
        .with_context(OperationContext::new().with_http_transport(HttpTransporter::new(transport)))
}
