//! The damaged homes in `tests/damage` whose fault lies within one log that has its header.

use drydock_testkit::{Scratch, needs_dsh, rows};
use dsh_log::Code::{self, *};
use dsh_log::json::Json;

use crate::{codes, read, repair};

const CASES: &[(&str, Code)] = &[
    ("closer-collision", SeqOverlap),
    ("corrupt-middle-frame", CorruptMiddleFrame),
    ("dangling-tool-call", DanglingToolCall),
    ("duplicate-tool-call-id", DuplicateToolCallId),
    ("empty-tool-call-id", EmptyToolCallId),
    ("end-seed-collision", SeqOverlap),
    ("forked-writers", SeqOverlap),
    ("invalid-settlement", InvalidSettlement),
    ("legacy-descriptor-version", LegacyDescriptorVersion),
    ("legacy-extra-member", LegacyExtraMember),
    ("legacy-source-kind", LegacySourceKind),
    ("lone-surrogate", LoneSurrogate),
    ("missing-message-id", MissingMessageId),
    ("prune-outside-turn", PruneOutsideTurn),
    ("retired-plugin-source", RetiredPluginSource),
    ("retry-chain", RetryChain),
    ("seq-gap", SeqGap),
    ("single-frame", SingleFrame),
    ("step-after-turn-end", StepAfterTurnEnd),
    ("surface-before-first-step", SurfaceBeforeFirstStep),
    ("unknown-plugin-event", UnknownPluginEvent),
    ("unparsable-line", UnparsableLine),
    ("zero-fill-tail", ZeroFillTail),
];

#[test]
fn dsh_continues_each_repaired_sample_with_all_its_words() {
    let judged = Scratch::empty();
    let mut expected = Vec::new();
    for (case, code) in CASES {
        let sample = Scratch::damaged(case);
        let log = sample.log(sample.expected()["id"].text());
        assert!(codes(&log).contains(code), "{case}: {:?}", read(&log).1);
        // The samples share their ids.
        let repaired = crate::corpus::renamed(rows(&repair(&log).0), case);
        judged.add_log(&repaired[0], drydock_testkit::pack(&repaired));
        expected.push((case, sample.expected()["must_keep"].clone()));
    }
    needs_dsh!();
    let verdict = judged.check().accepted();
    for (case, must_keep) in expected {
        let sent = verdict.sent_to_model(case);
        must_keep
            .items()
            .iter()
            .for_each(|words| assert!(sent.contains(words.text()), "{case}: {words}"));
    }
}
