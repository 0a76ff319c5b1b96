//! A newer DSH's logs are healthy, and their words are shown, found and masked.

use drydock_testkit::needs_dsh;
use std::fs;

use serde_json::json;

use super::records::{Newer, judge};
use crate::{Drydock, items, text};

#[test]
fn every_known_record_is_healthy_and_repair_leaves_it_alone() {
    let Newer { scratch, parent, child, side, parentless_fork, .. } = Newer::new();
    assert_eq!(scratch.ok(&["doctor"])["findings"], json!([]));
    let before = scratch.logs();
    assert_eq!(scratch.ok(&["repair", "--apply"])["applied"], false);
    assert!(scratch.logs() == before);

    let ids = [&*parent, &child, &side, &parentless_fork];
    assert_eq!(ids.map(|id| scratch.row(id)["kind"].clone()), ["main", "subagent", "side", "fork"]);
    assert!(items(&scratch.ok(&["list"])["sessions"]).iter().any(|row| row["id"] == side));
    needs_dsh!();
    judge(&scratch, &ids);
}

#[test]
fn prompts_from_elsewhere_and_the_timeline_are_shown_and_found() {
    let Newer { scratch, parent, child, .. } = Newer::new();
    let finds = |words: &str, options: &[&str], id: &str| {
        scratch.ok(&[&["search", words], options].concat()).to_string().contains(id)
    };
    assert!(finds("Sent from Feishu", &["--kind", "prompt"], &parent));
    assert!(finds("Sound the channel", &["--kind", "prompt"], &child));
    for words in ["Careen the hull", "barnacles", "keelson", "Oakum", "Mast stepped"] {
        assert!(finds(words, &[], &parent), "{words}");
    }
    for words in ["scout: Look around", "lookout", "Chart the reef", "worktrees"] {
        assert!(finds(words, &["--kind", "context"], &parent), "{words}");
    }

    let file = scratch.folder("exports").join("child.json");
    scratch.ok(&["export", &child, "--format", "json", "--mode", "compact", "-o", text(&file)]);
    let document: serde_json::Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    assert_eq!(document["messages"][0], json!({"role": "user", "content": "Sound the channel"}));
}

#[test]
fn a_masked_export_does_not_say_who_the_guest_was() {
    let Newer { scratch, parent, .. } = Newer::new();
    let export = |name: &str, options: &[&str]| {
        let file = scratch.folder("exports").join(name);
        scratch
            .ok(&[&["export", &parent, "--format", "markdown", "-o", text(&file)], options]
                .concat());
        fs::read_to_string(file).unwrap()
    };
    let masked = export("masked.md", &[]);
    assert!(masked.contains("A guest asks."));
    assert!(masked.contains("你好[redacted guest] ([redacted guest]), not xou_4411."), "{masked}");
    assert!(!["林小满", "tenant-77", "share-9"].iter().any(|name| masked.contains(name)));
    assert!(export("plain.md", &["--no-redact"]).contains("你好林小满 (ou_4411)"));
}
