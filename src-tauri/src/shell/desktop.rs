//! The desktop around the window: dialogs, clipboard, browser, file manager, quitting.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use base64::Engine as _;
use drydock_core::api::{Error, OperationState, Result};
use tauri::{Manager, Url, Wry};
use tauri_plugin_clipboard_manager::ClipboardExt;
use tauri_plugin_dialog::{DialogExt, FileDialogBuilder, FilePath};

use super::{Shell, ShowRequest};
use crate::window;

impl Shell {
    pub fn pick_folder(&self, title: String) -> Result<Option<PathBuf>> {
        let folder = self.dialog().set_title(title).blocking_pick_folder().and_then(local_path);
        self.grants.add(&folder);
        Ok(folder)
    }

    pub fn pick_archives(&self, title: String) -> Result<Vec<PathBuf>> {
        let picked = self.dialog().set_title(title).blocking_pick_files();
        let files: Vec<_> = picked.into_iter().flatten().filter_map(local_path).collect();
        self.grants.add(&files);
        Ok(files)
    }

    pub(super) fn pick_file_to_save(&self, name: &str, extension: &str) -> Option<PathBuf> {
        let dialog = self.dialog().add_filter(extension.to_uppercase(), &[extension]);
        dialog.set_file_name(name).blocking_save_file().and_then(local_path)
    }

    pub fn copy_text(&self, text: String) -> Result<()> {
        self.app.clipboard().write_text(text).map_err(|error| failed("The clipboard", error))
    }

    /// `png` is in base64.
    pub fn copy_image(&self, png: String) -> Result<()> {
        let image =
            image::load_from_memory_with_format(&from_base64(&png)?, image::ImageFormat::Png);
        let pixels = image.map_err(|error| failed("The image", error))?.into_rgba8();
        let image = tauri::image::Image::new(&pixels, pixels.width(), pixels.height());
        self.app.clipboard().write_image(&image).map_err(|error| failed("The clipboard", error))
    }

    pub fn open_link(&self, url: String) -> Result<()> {
        let link = web_link(&url).ok_or_else(|| failed(&url, "not a web or mail link"))?;
        tauri_plugin_opener::open_url(link, None::<&str>).map_err(|error| failed(&url, error))
    }

    pub fn reveal_session(&self, id: String) -> Result<()> {
        reveal(Path::new(&self.drydock()?.catalogue.details(&id)?.log_path))
    }

    pub fn reveal_export(&self, path: PathBuf) -> Result<()> {
        self.grants.check(&path)?;
        reveal(&path)
    }

    pub fn quit(&self) -> Result<()> {
        self.exit();
        Ok(())
    }

    /// Queued changes are applied only while Drydock runs, so the UI gets to say so first.
    pub fn quit_unless_pending(&self) {
        let history = self.drydock().and_then(|it| it.journal.history()).unwrap_or_default();
        match history.iter().filter(|it| it.state == OperationState::Pending).count() {
            0 => self.exit(),
            pending => self.show(ShowRequest::Quit { pending }),
        }
    }

    fn dialog(&self) -> FileDialogBuilder<Wry> {
        let dialog = self.app.dialog().file();
        match self.app.get_webview_window(window::LABEL) {
            Some(window) => dialog.set_parent(&window),
            None => dialog,
        }
    }
}

pub(super) fn from_base64(image: &str) -> Result<Vec<u8>> {
    base64::prelude::BASE64_STANDARD.decode(image).map_err(|error| failed("The image", error))
}

fn local_path(picked: FilePath) -> Option<PathBuf> {
    picked.into_path().ok()
}

/// Links come from logs. Any other scheme could start a program.
fn web_link(url: &str) -> Option<Url> {
    Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https" | "mailto"))
}

fn reveal(path: &Path) -> Result<()> {
    tauri_plugin_opener::reveal_item_in_dir(path).map_err(|error| failed(path.display(), error))
}

fn failed(subject: impl Display, cause: impl Display) -> Error {
    Error::Io { path: subject.to_string(), detail: cause.to_string() }
}

#[cfg(test)]
mod tests {
    use super::web_link;

    #[test]
    fn only_web_and_mail_links_open() {
        for url in ["https://example.com/a?b", "HTTP://example.com", "mailto:a@example.com"] {
            assert!(web_link(url).is_some(), "{url}");
        }
        for url in ["file:///tmp/a", "javascript:void(0)", "smb://host/a", "/tmp/a", "a.exe", ""] {
            assert!(web_link(url).is_none(), "{url}");
        }
    }
}
