//! A named semaphore in place of a lock file.
#![allow(unsafe_code)]

use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::{io, ptr};

use windows_sys::Win32::Foundation::{HANDLE, WAIT_OBJECT_0, WAIT_TIMEOUT};
use windows_sys::Win32::System::Threading::{
    CreateSemaphoreW, OpenSemaphoreW, ReleaseSemaphore, SYNCHRONIZATION_SYNCHRONIZE,
    WaitForSingleObject,
};

use super::semaphore_name;

/// The name of a semaphore.
pub(super) type Identity = String;

pub(super) fn identity(path: &Path) -> Option<Identity> {
    Some(name_of(path))
}

#[derive(Debug)]
pub(super) struct Held(OwnedHandle);

impl Drop for Held {
    fn drop(&mut self) {
        // SAFETY: the handle is open, and the previous count may be left unasked.
        unsafe { ReleaseSemaphore(self.0.as_raw_handle(), 1, ptr::null_mut()) };
    }
}

fn name_of(path: &Path) -> String {
    semaphore_name(&path.to_string_lossy())
}

fn wide_name(path: &Path) -> Vec<u16> {
    name_of(path).encode_utf16().chain([0]).collect()
}

fn own(handle: HANDLE) -> io::Result<OwnedHandle> {
    if handle.is_null() {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the handle was just opened, and nothing else owns it.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

/// A semaphore that DSH made while running as administrator may be closed to us.
fn is_an_administrators(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::PermissionDenied
}

pub(super) fn take(path: &Path) -> io::Result<Option<(Held, Identity)>> {
    let name = wide_name(path);
    // SAFETY: the name ends in a null and outlives the call; null attributes are allowed.
    let semaphore = match own(unsafe { CreateSemaphoreW(ptr::null(), 1, 1, name.as_ptr()) }) {
        Err(error) if is_an_administrators(&error) => return Ok(None),
        created => created?,
    };
    // SAFETY: the handle is open.
    match unsafe { WaitForSingleObject(semaphore.as_raw_handle(), 0) } {
        WAIT_OBJECT_0 => Ok(Some((Held(semaphore), name_of(path)))),
        WAIT_TIMEOUT => Ok(None),
        _ => Err(io::Error::last_os_error()),
    }
}

/// Windows sets no limit on handles that Drydock could reach.
pub fn make_room_for(count: usize) -> usize {
    count
}

/// There is no list of locks, so each is asked about.
#[derive(PartialEq)]
pub(super) struct Table;

impl Table {
    pub fn read() -> Self {
        Self
    }

    pub fn may_have_any(&self) -> bool {
        true
    }

    /// A semaphore exists only while some process has it open.
    pub fn is_locked(&self, path: &Path) -> bool {
        let name = wide_name(path);
        // SAFETY: the name ends in a null and outlives the call.
        match own(unsafe { OpenSemaphoreW(SYNCHRONIZATION_SYNCHRONIZE, 0, name.as_ptr()) }) {
            Ok(_) => true,
            Err(error) => is_an_administrators(&error),
        }
    }
}
