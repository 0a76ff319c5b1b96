//! The running app, seen as a user sees it: by regions and the words in them.

use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use drydock_testkit::Scratch;
use fantoccini::elements::Element;
use fantoccini::{Client, ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::{Value, json};

use crate::chromium;
use crate::desktop::{Desktop, Point, ProcessGroup};
use crate::panel::Bus;

pub const APP: &str = env!("CARGO_BIN_EXE_drydock-app");

pub const PAGE: &str = "body";
pub const SIDEBAR: &str = "nav";
pub const LIST: &str = ".session-list";
pub const LIST_PANE: &str = ".session-pane";
pub const MAIN: &str = "main";
pub const TRANSCRIPT: &str = ".transcript";
pub const DIALOG: &str = "[role=dialog]";
pub const MENU: &str = "[role=menu]";
pub const TOASTS: &str = ".toasts";

const SCREENSHOTS: &str = "DRYDOCK_TEST_SCREENSHOTS";
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Window {
    client: Client,
    _programs: Vec<ProcessGroup>,
    pub desktop: Desktop,
    bus: Bus,
}

impl Window {
    pub async fn on(scratch: &Scratch) -> Self {
        let window = Self::start(scratch, Some(&scratch.home())).await;
        window.sees(SIDEBAR, "DSH ").await;
        window
    }

    /// Starts the app as a new user whose own directory is inside `scratch`.
    pub async fn start(scratch: &Scratch, home: Option<&Path>) -> Self {
        assert!(drydock_testkit::may_go_on_with_dsh(), "the window is tested beside real DSH");
        let (desktop, bus) = (Desktop::start(), Bus::start());
        let args: Vec<_> = home.iter().map(|home| format!("--home={}", home.display())).collect();
        let program = |name: &str| as_user(name, scratch, &desktop, &bus);
        let mut programs = Vec::new();
        let (driver, options) = if chromium::is_used() {
            let mut host = program(chromium::host().to_str().unwrap());
            let mut host =
                ProcessGroup::spawn(host.arg("--tray").args(args).stdout(Stdio::piped()));
            let options = chromium::options(&host.first_line(), &scratch.folder("chromium"));
            programs.push(host);
            ("chromedriver", ("goog:chromeOptions".to_owned(), options))
        } else {
            let options = json!({ "binary": APP, "args": args });
            ("WebKitWebDriver", ("webkitgtk:browserOptions".to_owned(), options))
        };
        Self::drive(driver, options, scratch, programs, (desktop, bus)).await
    }

    /// Chromium alone, on the page of a running DSH.
    pub async fn on_dsh_page(scratch: &Scratch, url: &str, language: &str) -> Self {
        let options = chromium::browser_options(language, &scratch.folder("browser"));
        let options = ("goog:chromeOptions".to_owned(), options);
        let screen = (Desktop::start(), Bus::start());
        let window = Self::drive("chromedriver", options, scratch, Vec::new(), screen).await;
        window.client.goto(url).await.unwrap();
        // On a machine with only loopback, DSH's page would wait for a network.
        let script = "Object.defineProperty(navigator, 'onLine', {value: true}); \
                      dispatchEvent(new Event('online'))";
        window.run(script, &[]).await;
        window
    }

    async fn drive(
        driver: &str,
        options: (String, Value),
        scratch: &Scratch,
        mut programs: Vec<ProcessGroup>,
        (desktop, bus): (Desktop, Bus),
    ) -> Self {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        // As the app draws for a user without a graphics device, which screenshots cannot take.
        let plain_drawing = ("WEBKIT_DISABLE_COMPOSITING_MODE", "1");
        programs.push(ProcessGroup::spawn(
            as_user(driver, scratch, &desktop, &bus)
                .envs(std::env::var_os(SCREENSHOTS).is_none().then_some(plain_drawing))
                .arg(format!("--port={}", address.port()))
                .env("TAURI_WEBVIEW_AUTOMATION", "true")
                .stdout(Stdio::null()),
        ));
        let listening = eventually(async || TcpStream::connect(address).ok()).await;
        drop(listening.expect("the driver starts"));

        let client = ClientBuilder::new(HttpConnector::new())
            .capabilities([options].into_iter().collect())
            .connect(&format!("http://{address}"))
            .await
            .unwrap();
        Self { client, _programs: programs, desktop, bus }
    }

    /// False in Chromium, which takes no drop, asks nothing on closing and has no command beside it.
    pub fn is_the_app(&self) -> bool {
        !chromium::is_used()
    }

    /// Another start of the app on this desktop, by the user of `scratch`.
    pub fn launcher(&self, scratch: &Scratch) -> Command {
        as_user(APP, scratch, &self.desktop, &self.bus)
    }

    pub async fn run(&self, script: &str, args: &[Value]) -> Value {
        self.client.execute(script, args.to_vec()).await.unwrap()
    }

    pub async fn text(&self, region: &str) -> String {
        let script = "return document.querySelector(arguments[0])?.innerText ?? ''";
        self.run(script, &[json!(region)]).await.as_str().unwrap().to_owned()
    }

    pub async fn sees(&self, region: &str, words: &str) {
        let seen = async || self.text(region).await.contains(words);
        self.until(&format!("{region} shows {words:?}"), seen).await;
        self.save_screenshot(words).await;
    }

    /// Into the folder that `DRYDOCK_TEST_SCREENSHOTS` names, if it is set.
    pub async fn save_screenshot(&self, subject: &str) {
        let Some(folder) = std::env::var_os(SCREENSHOTS) else { return };
        let name = format!("{} {subject}", std::thread::current().name().unwrap_or_default());
        let name = name.replace(|c: char| !c.is_alphanumeric(), "-") + ".png";
        // What is drawn lags behind the page.
        tokio::time::sleep(Duration::from_millis(700)).await;
        let image = self.client.screenshot().await.unwrap();
        std::fs::write(Path::new(&folder).join(name), image).unwrap();
    }

    pub async fn no_longer_sees(&self, region: &str, words: &str) {
        let gone = async || !self.text(region).await.contains(words);
        self.until(&format!("{region} stops showing {words:?}"), gone).await;
    }

    pub async fn until(&self, what: &str, holds: impl AsyncFn() -> bool) {
        self.wait_for(what, async || holds().await.then_some(())).await;
    }

    /// Clicks the control in `region` whose label starts with `label`.
    pub async fn click(&self, region: &str, label: &str) {
        let clicked = async || self.control(region, label).await?.click().await.ok();
        self.wait_for(&format!("{label:?} can be clicked in {region}"), clicked).await;
    }

    /// One of those in the sidebar's menu.
    pub async fn open_screen(&self, name: &str) {
        self.click(SIDEBAR, "More").await;
        self.click(MENU, name).await;
    }

    /// Opens a session as a user who knows its id would.
    pub async fn open(&self, id: &str) {
        let row = format!("[id='row-{id}']");
        // The index's progress comes and goes at the foot of the list, and can take a click there.
        let opened = async || {
            let row = self.client.find(Locator::Css(&row)).await.ok()?;
            // The driver does not scroll to a row of which an edge shows, and then misses its middle.
            let scroll = "arguments[0].scrollIntoView({block: 'nearest'})";
            self.client.execute(scroll, vec![json!(row)]).await.ok()?;
            row.click().await.ok()?;
            row.attr("data-current").await.ok()?
        };
        self.wait_for(&format!("{id} is listed, and opens"), opened).await;
    }

    pub async fn type_into(&self, region: &str, keys: &str) {
        let field = format!("{region} :is(input, textarea)");
        let found = async || self.client.find(Locator::Css(&field)).await.ok();
        self.wait_for(&field, found).await.send_keys(keys).await.unwrap();
    }

    /// The middle of a control, on the screen.
    pub async fn position(&self, region: &str, label: &str) -> Point {
        let control = self.wait_for(label, async || self.control(region, label).await).await;
        let (x, y, width, height) = control.rectangle().await.unwrap();
        let page_height = self.run("return innerHeight", &[]).await.as_i64().unwrap() as i32;
        let menu_bar = self.desktop.app_size().1 - page_height;
        let (left, top) = self.desktop.app_origin();
        (left + (x + width / 2.0) as i32, top + menu_bar + (y + height / 2.0) as i32)
    }

    async fn control(&self, region: &str, label: &str) -> Option<Element> {
        let controls = format!(
            "{region} :is(button:enabled, summary, label, [role=option], [role^=menuitem], hr[tabindex])"
        );
        for control in self.client.find_all(Locator::Css(&controls)).await.ok()? {
            let script = "return arguments[0].ariaLabel ?? arguments[0].textContent";
            let name = self.client.execute(script, vec![json!(control)]).await.ok()?;
            if name.as_str()?.starts_with(label) {
                return Some(control);
            }
        }
        None
    }

    async fn wait_for<T>(&self, what: &str, attempt: impl AsyncFn() -> Option<T>) -> T {
        match eventually(attempt).await {
            Some(found) => found,
            None => panic!("never true: {what}\nThe window shows:\n{}", self.text(PAGE).await),
        }
    }
}

/// A program of a new user, whose own directory is inside `scratch`.
pub fn as_user(program: &str, scratch: &Scratch, desktop: &Desktop, bus: &Bus) -> Command {
    let mut command = desktop.command(program);
    command.env("DBUS_SESSION_BUS_ADDRESS", &bus.address).stderr(Stdio::null());
    command.env("HOME", scratch.folder("user")).env("DRYDOCK_DIR", scratch.folder("drydock"));
    command
}

pub async fn eventually<T>(attempt: impl AsyncFn() -> Option<T>) -> Option<T> {
    let deadline = Instant::now() + PATIENCE;
    while Instant::now() < deadline {
        if let Some(found) = attempt().await {
            return Some(found);
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    None
}
