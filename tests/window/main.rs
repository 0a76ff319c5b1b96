//! Drives the real window on a virtual desktop, and lets real DSH judge what it changed.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, clippy::disallowed_methods)]

mod backups;
mod browsing;
mod changing;
mod chromium;
mod desktop;
mod dsh_page;
mod health;
mod housekeeping;
mod import;
mod instance;
mod link;
mod messages;
mod overview;
mod panel;
mod promises;
mod reading;
mod screens;
mod search;
mod secrets;
mod sizes;
mod sync;
mod transfer;
mod tray;
mod vault;
mod versions;
mod window;
