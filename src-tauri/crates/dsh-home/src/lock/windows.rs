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

use super::{FILE_NAME, semaphore_name};

#[derive(Debug)]
pub(super) struct Held(OwnedHandle);

impl Drop for Held {
    fn drop(&mut self) {
        // SAFETY: the handle is open, and the previous count may be left unasked.
        unsafe { ReleaseSemaphore(self.0.as_raw_handle(), 1, ptr::null_mut()) };
    }
}

fn wide_name(path: &Path) -> Vec<u16> {
    semaphore_name(&path.to_string_lossy()).encode_utf16().chain([0]).collect()
}

fn own(handle: HANDLE) -> io::Result<OwnedHandle> {
    if handle.is_null() {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the handle was just opened, and nothing else owns it.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

pub(super) fn take(path: &Path) -> io::Result<Option<Held>> {
    let name = wide_name(path);
    // SAFETY: the name ends in a null and outlives the call; null attributes are allowed.
    let semaphore = own(unsafe { CreateSemaphoreW(ptr::null(), 1, 1, name.as_ptr()) })?;
    // SAFETY: the handle is open.
    match unsafe { WaitForSingleObject(semaphore.as_raw_handle(), 0) } {
        WAIT_OBJECT_0 => Ok(Some(Held(semaphore))),
        WAIT_TIMEOUT => Ok(None),
        _ => Err(io::Error::last_os_error()),
    }
}

/// Windows sets no limit on handles that Drydock could reach.
pub fn allow_many(_count: usize) {}

/// Tells which sessions are locked, without taking any lock: DSH would refuse to open a session in
/// that instant.
pub struct Holders;

impl Holders {
    pub fn now() -> Self {
        Self
    }

    pub fn may_hold_any(&self) -> bool {
        true
    }

    pub fn may_differ_from(&self, _earlier: &Self) -> bool {
        true
    }

    /// A semaphore exists only while some process has it open.
    pub fn holds(&self, folder: &Path) -> bool {
        let name = wide_name(&folder.join(FILE_NAME));
        // SAFETY: the name ends in a null and outlives the call.
        own(unsafe { OpenSemaphoreW(SYNCHRONIZATION_SYNCHRONIZE, 0, name.as_ptr()) }).is_ok()
    }
}
