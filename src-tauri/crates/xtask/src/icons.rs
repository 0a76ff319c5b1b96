//! Every icon, drawn from `icons/icon.svg`.

use anyhow::{Result, ensure};
use xshell::Shell;

use crate::{target_dir, ui};

const SOURCE: &str = "icons/icon.svg";
/// Tauri also draws icons for phones and app stores.
const KEPT: [&str; 7] = [
    "32x32.png",
    "64x64.png",
    "128x128.png",
    "128x128@2x.png",
    "icon.png",
    "icon.icns",
    "icon.ico",
];
const WHOLE: &str = r#"viewBox="0 0 512 512""#;

pub fn draw(sh: &Shell) -> Result<()> {
    let work = sh.create_dir(target_dir(sh).join("icons"))?;
    ui::tauri(sh).args(["icon", SOURCE, "--output"]).arg(&work).run()?;
    for name in KEPT {
        sh.copy_file(work.join(name), format!("icons/{name}"))?;
    }

    // A tray is too small for margins. For macOS, the ship and its dock stand without the tile.
    let svg = sh.read_file(SOURCE)?;
    ensure!(svg.contains(WHOLE), "{SOURCE} must have {WHOLE}");
    let bare: String = svg.lines().filter(|line| !line.contains("<rect")).collect();
    for (name, svg, view) in
        [("tray", &svg, "24 24 464 464"), ("tray-template", &bare, "72 74 368 368")]
    {
        let cropped = work.join("cropped.svg");
        sh.write_file(&cropped, svg.replace(WHOLE, &format!(r#"viewBox="{view}""#)))?;
        ui::tauri(sh)
            .arg("icon")
            .arg(cropped)
            .args(["--png", "64", "--output"])
            .arg(&work)
            .run()?;
        sh.copy_file(work.join("64x64.png"), format!("icons/{name}.png"))?;
    }
    Ok(())
}
