//! The real app without its web view: it serves the page, the calls and the events over HTTP, so
//! that Chromium can show them. It takes the app's arguments, and prints its port.
#![allow(clippy::unwrap_used)]

use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};

use tauri::{AppHandle, Listener, WebviewUrl, WebviewWindowBuilder};
use tiny_http::{Header, Request, Response, Server};

const BRIDGE: &str = include_str!("browser_bridge.js");

fn main() -> tauri::Result<()> {
    drydock_app::start(|app| {
        // While this exists, the app opens no window of its own.
        let blank = WebviewUrl::External("about:blank".parse().unwrap());
        WebviewWindowBuilder::new(app, "main", blank).visible(false).build()?;

        let (sender, events) = mpsc::channel();
        app.listen_any("shell", move |event| drop(sender.send(event.payload().to_owned())));
        let (app, events) = (app.clone(), Arc::new(Mutex::new(events)));
        let server = Server::http("127.0.0.1:0").unwrap();
        println!("{}", server.server_addr().to_ip().unwrap().port());
        std::thread::spawn(move || {
            for request in server.incoming_requests() {
                let (app, events) = (app.clone(), events.clone());
                std::thread::spawn(move || serve(&app, &events, request));
            }
        });
        Ok(())
    })
}

/// The hosts are those that the page has on Windows.
fn serve(app: &AppHandle, events: &Mutex<Receiver<String>>, mut request: Request) {
    let header = |name: &str, value: &str| Header::from_bytes(name, value).unwrap();
    let host = request.headers().iter().find(|it| it.field.equiv("host")).unwrap();
    let (host, path) = (host.value.to_string(), request.url().to_owned());
    let response = match (host.as_str(), path.as_str()) {
        ("ipc.localhost", "/call") => {
            match drydock_app::answer(app, serde_json::from_reader(request.as_reader()).unwrap()) {
                Ok(reply) => Response::from_string(reply),
                Err(failure) => Response::from_string(failure.0.to_string()).with_status_code(400),
            }
        }
        ("ipc.localhost", "/event") => {
            Response::from_string(events.lock().unwrap().recv().unwrap())
        }
        ("attachment.localhost", _) => {
            let image = drydock_app::image(app, &path);
            let status = image.status().as_u16();
            Response::from_data(image.into_body()).with_status_code(status)
        }
        ("tauri.localhost", "/bridge.js") => {
            Response::from_string(BRIDGE).with_header(header("Content-Type", "text/javascript"))
        }
        ("tauri.localhost", _) => {
            let mut file = app.asset_resolver().get(path).unwrap();
            if file.mime_type == "text/html" {
                let page = String::from_utf8(file.bytes).unwrap();
                file.bytes =
                    page.replace("<head>", r#"<head><script src="/bridge.js"></script>"#).into();
            }
            let mut response = Response::from_data(file.bytes);
            response.add_header(header("Content-Type", &file.mime_type));
            if let Some(policy) = file.csp_header {
                response.add_header(header("Content-Security-Policy", &policy));
            }
            response
        }
        _ => Response::from_string("").with_status_code(404),
    };
    let _ = request.respond(
        response.with_header(header("Access-Control-Allow-Origin", "http://tauri.localhost")),
    );
}
