#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

/// As in the command: glibc's heap grows with each ZIP entry inflated.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> tauri::Result<()> {
    drydock_app::start(|_| Ok(()))
}
