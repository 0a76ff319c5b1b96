//! Which language the command speaks, and what stays English in any locale.

use std::fs;
use std::process::Output;

use drydock_testkit::Scratch;

use crate::{Drydock, HEIGHTS, sample, text};

fn run_in_chinese(scratch: &Scratch, arguments: &[&str]) -> Output {
    scratch.command().env("LC_ALL", "zh_CN.UTF-8").args(arguments).output().unwrap()
}

#[test]
fn the_first_variable_that_is_set_chooses_the_language_on_every_system() {
    let scratch = Scratch::empty();
    let (chinese, english) = ("找不到会话 x。请从列表", "No session matches x. Pick");
    for (values, expected) in [
        (["", "", "zh_CN.UTF-8"], chinese),
        (["", "zh_TW", "en_GB.UTF-8"], chinese),
        (["", "de_DE", "zh_CN.UTF-8"], english),
        (["C", "zh_CN", "zh_CN"], english),
    ] {
        let mut command = scratch.command();
        command.envs(["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().zip(values));
        let output = command.env("LANGUAGE", "zh_CN").args(["show", "x"]).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(said.starts_with(expected), "{values:?}: {said}");
    }
}

#[test]
fn json_and_exported_documents_are_the_same_in_chinese() {
    let scratch = sample();
    for arguments in
        [&["show", "x", "--json"][..], &["show", HEIGHTS, "--json"], &["doctor", "--json"]]
    {
        assert_eq!(run_in_chinese(&scratch, arguments), scratch.run(arguments));
    }
    let file = scratch.folder("exports").join("heights.md");
    assert!(run_in_chinese(&scratch, &["export", HEIGHTS, "-o", text(&file)]).status.success());
    let document = fs::read_to_string(&file).unwrap();
    assert!(document.contains("Assistant") && !document.contains("助手"), "{document}");
}

#[test]
fn the_doctor_gives_the_cause_of_a_fault_in_chinese() {
    let scratch = sample();
    let damaged = [b"not a frame", &scratch.log(HEIGHTS)[..]].concat();
    fs::write(scratch.log_path(HEIGHTS), damaged).unwrap();
    let said = String::from_utf8(run_in_chinese(&scratch, &["doctor"]).stdout).unwrap();
    assert!(said.contains("已损坏（") && said.contains("运行 `drydock repair`"), "{said}");
}
