//! Serves `attachment://localhost/<id>`, so that the UI shows images without naming files.

use percent_encoding::percent_decode_str;
use tauri::http::{HeaderValue, Request, Response, StatusCode, header};
use tauri::{AppHandle, Manager, UriSchemeContext, UriSchemeResponder, Wry};

use crate::shell::Shell;

pub const SCHEME: &str = "attachment";

pub fn serve(context: UriSchemeContext<Wry>, request: Request<Vec<u8>>, reply: UriSchemeResponder) {
    let app = context.app_handle().clone();
    tauri::async_runtime::spawn_blocking(move || reply.respond(image(&app, request.uri().path())));
}

/// The response for the path of such a URL.
pub fn image(app: &AppHandle, path: &str) -> Response<Vec<u8>> {
    let id = percent_decode_str(path.trim_start_matches('/')).decode_utf8_lossy();
    let mut response = Response::new(Vec::new());
    match app.state::<Shell>().image(&id) {
        Ok(image) => {
            let media_type = HeaderValue::from_static(image.media_type);
            response.headers_mut().insert(header::CONTENT_TYPE, media_type);
            *response.body_mut() = image.bytes;
        }
        Err(_) => *response.status_mut() = StatusCode::NOT_FOUND,
    }
    response
}
