//! The failures of disks and systems that cannot be had in a test are injected into each call.

use std::cell::RefCell;
use std::io::ErrorKind;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::system::SystemCall;
use super::*;

type Failure = Box<dyn FnMut(SystemCall) -> Option<i32>>;

thread_local! {
    static FAILURE: RefCell<Failure> = RefCell::new(Box::new(|_| None));
    static CALLS: RefCell<Vec<SystemCall>> = RefCell::default();
}

#[cfg(unix)]
mod codes {
    use rustix::io::Errno;
    pub const IN_USE: [i32; 1] = [Errno::BUSY.raw_os_error()];
    pub const UNSUPPORTED: [i32; 3] =
        [Errno::NOTSUP.raw_os_error(), Errno::INVAL.raw_os_error(), Errno::NOTTY.raw_os_error()];
    pub const NO_HARD_LINKS: i32 = Errno::PERM.raw_os_error();
    pub const OTHER_DISK: i32 = Errno::XDEV.raw_os_error();
    pub const BROKEN: i32 = Errno::IO.raw_os_error();
}

#[cfg(windows)]
mod codes {
    use windows_sys::Win32::Foundation::*;
    pub const IN_USE: [i32; 3] =
        [ERROR_ACCESS_DENIED as i32, ERROR_SHARING_VIOLATION as i32, ERROR_LOCK_VIOLATION as i32];
    pub const UNSUPPORTED: [i32; 2] = [ERROR_INVALID_FUNCTION as i32, ERROR_NOT_SUPPORTED as i32];
    pub const NO_HARD_LINKS: i32 = ERROR_INVALID_FUNCTION as i32;
    pub const OTHER_DISK: i32 = ERROR_NOT_SAME_DEVICE as i32;
    pub const BROKEN: i32 = ERROR_IO_DEVICE as i32;
}

pub(super) fn note(call: SystemCall) -> io::Result<()> {
    CALLS.with_borrow_mut(|calls| calls.push(call));
    let code = FAILURE.with_borrow_mut(|failure| failure(call));
    code.map_or(Ok(()), |code| Err(io::Error::from_raw_os_error(code)))
}

fn inject(failure: impl FnMut(SystemCall) -> Option<i32> + 'static) {
    FAILURE.set(Box::new(failure));
}

fn always_fail(calls: &'static [SystemCall], code: i32) {
    inject(move |call| calls.contains(&call).then_some(code));
}

fn new_file(path: &Path, text: &str) -> Result {
    let file = TemporaryFile::beside(path)?;
    file.as_file().write_all(text.as_bytes()).at(path)?;
    file.save_as_new(path)
}

fn text_of(path: &Path) -> String {
    fs::read_to_string(path).unwrap()
}

#[test]
fn a_file_that_is_in_use_for_a_moment_is_waited_for() {
    for code in codes::IN_USE {
        let scratch = tempfile::tempdir().unwrap();
        let at = |name: &str| scratch.path().join(name);
        let mut attempts = 0;
        inject(move |call| {
            let moves = matches!(
                call,
                SystemCall::Rename | SystemCall::RenameToFreeName | SystemCall::Remove
            );
            attempts += u32::from(moves);
            (moves && attempts % 3 != 0).then_some(code)
        });
        replace(&at("a/one"), b"1").unwrap();
        new_file(&at("a/two"), "2").unwrap();
        rename(&at("a"), &at("b")).unwrap();
        remove(&at("b/one")).unwrap();
        assert_eq!(names_in(&at("b")).unwrap(), ["two"]);
    }
}

#[test]
fn a_folder_that_stays_in_use_is_reported_as_that_and_stays_whole() {
    for code in codes::IN_USE {
        let scratch = tempfile::tempdir().unwrap();
        let at = |name: &str| scratch.path().join(name);
        inject(|_| None);
        replace(&at("a/log"), b"text").unwrap();
        always_fail(&[SystemCall::Rename], code);
        let error = rename(&at("a"), &at("b")).unwrap_err();
        assert_eq!((error.source.kind(), error.path), (ErrorKind::ResourceBusy, at("a")));
        assert_eq!(text_of(&at("a/log")), "text");
    }
}

#[test]
fn a_rename_waits_for_as_long_as_this_process_reads_the_folder() {
    let scratch = tempfile::tempdir().unwrap();
    let at = |name: &str| scratch.path().join(name);
    replace(&at("a/log"), b"text").unwrap();
    let (log, is_open) = (open(&at("a/log")).unwrap(), Arc::new(AtomicBool::new(true)));
    let seen_open = is_open.clone();
    inject(move |call| {
        (call == SystemCall::Rename && seen_open.load(Ordering::SeqCst)).then_some(codes::IN_USE[0])
    });
    std::thread::spawn(move || {
        // Another program would not be given this long.
        std::thread::sleep(Duration::from_millis(1200));
        is_open.store(false, Ordering::SeqCst);
        drop(log);
    });
    rename(&at("a"), &at("b")).unwrap();
    assert_eq!(text_of(&at("b/log")), "text");
}

#[test]
fn a_server_that_refuses_to_sync_still_gets_files() {
    for code in codes::UNSUPPORTED {
        let scratch = tempfile::tempdir().unwrap();
        let at = |name: &str| scratch.path().join(name);
        always_fail(&[SystemCall::FullSync], code);
        CALLS.take();
        new_file(&at("backup"), "1").unwrap();
        assert_eq!(
            CALLS.take()[..3],
            [SystemCall::FullSync, SystemCall::Flush, SystemCall::RenameToFreeName]
        );

        always_fail(&[SystemCall::FullSync, SystemCall::Flush], code);
        replace(&at("new/export"), b"2").unwrap();
        assert_eq!([text_of(&at("backup")), text_of(&at("new/export"))], ["1", "2"]);
    }
}

#[test]
fn a_sync_that_fails_leaves_the_old_file_and_no_other() {
    let scratch = tempfile::tempdir().unwrap();
    let path = scratch.path().join("file");
    replace(&path, b"old").unwrap();
    always_fail(&[SystemCall::FullSync], codes::BROKEN);
    assert!(replace(&path, b"new").is_err());
    assert_eq!(text_of(&path), "old");
    assert_eq!(names_in(scratch.path()).unwrap(), ["file"]);
}

#[test]
fn what_is_done_for_each_session_of_a_change_makes_no_full_sync() {
    let scratch = tempfile::tempdir().unwrap();
    let at = |name: &str| scratch.path().join(name);
    replace_cached(&at("titles/one"), b"text").unwrap();
    copy(&at("titles/one"), &at("staging/one/log")).unwrap();
    link_or_copy(&at("staging/one/log"), &at("store/log")).unwrap();
    rename(&at("staging/one"), &at("sessions/one")).unwrap();
    let calls = CALLS.take();
    assert!(
        calls.contains(&SystemCall::Flush) && !calls.contains(&SystemCall::FullSync),
        "{calls:?}"
    );
}

#[test]
fn a_disk_without_hard_links_gets_copies_and_still_loses_no_file() {
    let scratch = tempfile::tempdir().unwrap();
    let at = |name: &str| scratch.path().join(name);
    always_fail(&[SystemCall::HardLink, SystemCall::RenameToFreeName], codes::NO_HARD_LINKS);
    new_file(&at("image"), "pixels").unwrap();
    link_or_copy(&at("image"), &at("store/image")).unwrap();
    assert!(!is_same(&at("image"), &at("store/image")));
    assert_eq!(text_of(&at("store/image")), "pixels");

    let error = new_file(&at("store/image"), "other").unwrap_err();
    assert_eq!(error.source.kind(), ErrorKind::AlreadyExists);
    assert_eq!(text_of(&at("store/image")), "pixels");
    assert_eq!(names_in(&at("store")).unwrap(), ["image"]);
}

#[test]
fn a_file_moves_to_another_disk_and_is_stored_there_before_the_original_goes() {
    let scratch = tempfile::tempdir().unwrap();
    let at = |name: &str| scratch.path().join(name);
    new_file(&at("here"), "text").unwrap();
    always_fail(&[SystemCall::Rename], codes::OTHER_DISK);
    CALLS.take();
    move_file(&at("here"), &at("there")).unwrap();
    let calls = CALLS.take();
    let position = |call| calls.iter().position(|it| *it == call).unwrap();
    assert!(position(SystemCall::FullSync) < position(SystemCall::Remove));
    assert_eq!(names_in(scratch.path()).unwrap(), ["there"]);
}

#[test]
fn a_path_may_pass_260_characters() {
    let scratch = tempfile::tempdir().unwrap();
    let deep = (0..8).fold(resolve(scratch.path()), |path, _| path.join("d".repeat(40)));
    replace(&deep.join("one"), b"1").unwrap();
    new_file(&deep.join("two"), "2").unwrap();
    assert_eq!(names_in(&deep).unwrap(), ["one", "two"]);
    assert_eq!(resolve(&deep.join("one")), deep.join("one"));
    // Wine has no such limit, so what Windows is handed counts too.
    let handed = system::without_length_limit(&deep).unwrap();
    assert_eq!(handed.to_str().unwrap().starts_with(r"\\?\"), cfg!(windows));
}

#[test]
fn whether_a_disk_ignores_case_is_seen_without_writing() {
    let scratch = tempfile::tempdir().unwrap();
    let at = |name: &str| scratch.path().join(name);
    let foreseen = ignores_case(&at("new/folder"));
    assert!(names_in(scratch.path()).unwrap().is_empty());
    new_file(&at("README"), "1").unwrap();
    assert_eq!(foreseen, new_file(&at("readme"), "2").is_err());
    assert_eq!(foreseen, ignores_case(scratch.path()));
}
