//! Conversations in which DSH and plugins compact, edit and withdraw messages at random. Each knows
//! what its model is to be sent, without any of the code under test.

use std::path::Path;

use dsh_log::json::Json;
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};

use crate::draft::{Draft, call, text};

/// Who says which words. A tool's result is sent as the user's.
pub type Said = Vec<(String, String)>;

/// Each acts on the messages that its indexes pick.
#[derive(Debug, Clone)]
pub enum Move {
    Turn,
    TurnWithTool,
    Compact(Index, Index),
    Abandon(Abandoned, Index, Index),
    EditReply(Index),
    EditPrompt(Index),
    /// One reply takes the place of several messages.
    Merge(Index, Index),
    Rewind(Index),
    Prune(Index),
    /// A call and its result each give way to a note of their own.
    ReplaceExchange(Index),
}

/// What follows the summary of a compaction that never takes effect.
#[derive(Debug, Clone, Copy)]
pub enum Abandoned {
    PlainEnd,
    FailedEnd,
    Crash,
}

pub fn moves() -> impl Strategy<Value = Vec<Move>> {
    let index = any::<Index>;
    let ways = vec![Abandoned::PlainEnd, Abandoned::FailedEnd, Abandoned::Crash];
    let one = prop_oneof![
        2 => Just(Move::Turn),
        3 => Just(Move::TurnWithTool),
        1 => (index(), index()).prop_map(|(from, to)| Move::Compact(from, to)),
        2 => (prop::sample::select(ways), index(), index())
            .prop_map(|(way, from, to)| Move::Abandon(way, from, to)),
        3 => index().prop_map(Move::EditReply),
        1 => index().prop_map(Move::EditPrompt),
        1 => (index(), index()).prop_map(|(from, to)| Move::Merge(from, to)),
        1 => index().prop_map(Move::Rewind),
        1 => index().prop_map(Move::Prune),
        1 => index().prop_map(Move::ReplaceExchange),
    ];
    prop::collection::vec(one, 2..10)
}

#[derive(Clone)]
struct Message {
    seq: u64,
    role: &'static str,
    words: Option<String>,
    /// The id of its tool call. The next message is the result.
    call: Option<String>,
}

pub struct Story {
    pub log: Draft,
    in_sight: Vec<Message>,
}

impl Story {
    pub fn new(id: &str, format: u64, cwd: &Path, moves: &[Move]) -> Self {
        let mut story = Self { log: Draft::new(id, format, cwd), in_sight: Vec::new() };
        for next in [Move::TurnWithTool].iter().chain(moves).chain([&Move::Turn]) {
            story.play(next);
        }
        story
    }

    pub fn compact_all(&mut self) {
        self.compact((0, self.in_sight.len() - 1), None);
    }

    pub fn abandon_compacting_all(&mut self, way: Abandoned) {
        self.compact((0, self.in_sight.len() - 1), Some(way));
    }

    pub fn add_turn(&mut self) {
        self.play(&Move::Turn);
    }

    /// Edits the answer of the first turn, naming its step. Returns the seq of what it replaces.
    pub fn edit_first_answer(&mut self) -> u64 {
        let (replaced, edit) = (self.in_sight[3].seq, self.reply(None));
        let data = &mut self.log.last("assistant/message")["data"];
        (data["turn"], data["step"]) = (1.into(), 2.into());
        self.replace((3, 3), edit);
        replaced
    }

    pub fn sent(&self) -> Said {
        let said = |it: &Message| Some((it.role.replace("tool", "user"), it.words.clone()?));
        self.in_sight.iter().filter_map(said).collect()
    }

    fn play(&mut self, next: &Move) {
        match *next {
            Move::Turn => self.turn(|_| {}),
            Move::TurnWithTool => self.turn(Self::use_tool),
            Move::Compact(from, to) => self.compact(self.stretch(from, to), None),
            Move::Abandon(way, from, to) => self.compact(self.stretch(from, to), Some(way)),
            Move::EditReply(pick) => {
                if let Some(at) = self.pick(pick, |it| it.role == "assistant") {
                    let edit = self.reply(self.in_sight[at].call.clone());
                    self.replace((at, at), edit);
                }
            }
            Move::EditPrompt(pick) => {
                if let Some(at) = self.pick(pick, |it| it.role == "user") {
                    let edit = self.say(json!({"kind": "user"}));
                    self.replace((at, at), edit);
                }
            }
            Move::Merge(from, to) => {
                let (stretch, reply) = (self.stretch(from, to), self.reply(None));
                self.replace(stretch, reply);
            }
            Move::Rewind(from) => {
                let (first, _) = self.stretch(from, from);
                let marker = Message { words: None, ..self.reply(None) };
                self.log.last("assistant/message")["data"]["message"]["content"] = json!([]);
                self.replace((first, self.in_sight.len() - 1), Message { role: "none", ..marker });
            }
            Move::Prune(pick) => self.turn(|story| story.prune(pick)),
            Move::ReplaceExchange(pick) => {
                if let Some(at) = self.pick(pick, |it| it.call.is_some()) {
                    for at in [at, at + 1] {
                        let note = self.say(json!({"kind": "plugin", "plugin": "notes"}));
                        self.replace((at, at), note);
                    }
                }
            }
        }
    }

    fn words(&self) -> String {
        format!("words-{}.", self.log.next_seq)
    }

    fn last_row(&mut self, kind: &str, role: &'static str, words: String) -> Message {
        Message { seq: self.log.last_seq(kind), role, words: Some(words), call: None }
    }

    fn say(&mut self, source: Value) -> Message {
        let words = self.words();
        self.log.say(source, &words);
        self.last_row("user/message", "user", words)
    }

    /// With no chunks, as a plugin writes it.
    fn reply(&mut self, call_id: Option<String>) -> Message {
        let words = self.words();
        let mut blocks = text(&words).items().to_vec();
        blocks.extend(call_id.iter().map(|id| call(id, "bash")));
        let format = self.log.format;
        let row = self.log.reply_citing(self.log.next_seq, blocks.into());
        if format >= 2 {
            row.unset("sourceEventSeqs");
            row["data"]["stream"] = json!([]);
        }
        Message { call: call_id, ..self.last_row("assistant/message", "assistant", words) }
    }

    fn turn(&mut self, before_the_answer: impl FnOnce(&mut Self)) {
        let words = self.words();
        self.log.start_turn(&words);
        let prompt = self.last_row("user/message", "user", words);
        self.in_sight.push(prompt);
        before_the_answer(self);
        let words = self.words();
        self.log.reply(text(&words));
        let answer = self.last_row("assistant/message", "assistant", words);
        self.in_sight.push(answer);
        self.log.end_turn(json!({"kind": "completed"}));
    }

    fn use_tool(&mut self) {
        let id = format!("call-{}", self.log.next_seq);
        let (reply, words) = (self.reply(Some(id.clone())), self.words());
        self.log.run(&id, "bash", &words);
        let result = self.last_row("tool/result", "tool", words);
        self.in_sight.extend([reply, result]);
        self.log.end_step();
        self.log.start_step();
    }

    fn prune(&mut self, pick: Index) {
        let Some(at) = self.pick(pick, |it| it.role == "tool") else { return };
        let (seq, words) = (self.in_sight[at].seq, self.words());
        let mut data = self.log.rows.iter().find(|row| row["seq"] == seq).unwrap()["data"].clone();
        data["message"]["content"][0]["content"] = text(&words);
        self.log.add("tool/result", data);
        let shorter = self.last_row("tool/result", "tool", words);
        self.replace((at, at), shorter);
    }

    fn compact(&mut self, (first, last): (usize, usize), abandoned: Option<Abandoned>) {
        let seqs: Vec<_> = self.in_sight[first..=last].iter().map(|it| it.seq).collect();
        let id = format!("compaction-{}", self.log.next_seq);
        let edge = json!({"compactionId": id, "turn": null});
        self.log.add("compaction/start", edge.clone());
        let summary = json!({
            "compactionId": id,
            "summary": text(&format!("words-{}.", self.log.next_seq + 1)),
            "shadowedRange": {"start": seqs.first(), "end": seqs.last()},
            "shadowedSeqs": seqs,
            "shadowedTokenCount": 1,
            "provider": "deepseek-official",
            "model": "deepseek-flash",
        });
        self.log.add("compaction/summary", summary);
        match abandoned {
            None => {
                let source = json!({"kind": "plugin", "plugin": "compact", "compactionId": id});
                let checkpoint = self.say(source);
                self.replace((first, last), checkpoint);
                self.log.add("compaction/end", edge);
            }
            Some(Abandoned::PlainEnd) => _ = self.log.add("compaction/end", edge),
            Some(Abandoned::FailedEnd) => {
                self.log.add("compaction/end", edge)["data"]["error"] = "failed".into();
            }
            Some(Abandoned::Crash) => _ = self.log.add("session/end-seed", json!({})),
        }
    }

    fn replace(&mut self, (first, last): (usize, usize), message: Message) {
        let covered: Vec<_> = self.in_sight.splice(first..=last, [message]).collect();
        self.log.replace(&covered.iter().map(|it| it.seq).collect::<Vec<_>>());
    }

    fn pick(&self, pick: Index, is_wanted: impl Fn(&Message) -> bool) -> Option<usize> {
        let places = (0..self.in_sight.len()).filter(|at| is_wanted(&self.in_sight[*at]));
        let places: Vec<_> = places.collect();
        (!places.is_empty()).then(|| *pick.get(&places))
    }

    /// The first and the last of some messages that part no call from its result.
    fn stretch(&self, one: Index, other: Index) -> (usize, usize) {
        let [one, other] = [one, other].map(|end| end.index(self.in_sight.len()));
        let (first, last) = (one.min(other), one.max(other));
        (
            first - usize::from(self.in_sight[first].role == "tool"),
            last + usize::from(self.in_sight[last].call.is_some()),
        )
    }
}
