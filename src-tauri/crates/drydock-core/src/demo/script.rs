//! Plays the chats of `chats.json` into logs.

use std::io::Write;

use drydock_base::api::Result;
use dsh_log::attachment::Digest;
use dsh_log::rows::{Model, StepPlace, text_block};
use dsh_log::{BuildError, Builder, Encoding, Event, Header, Kind, rows, title};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};

pub const CHART: &[u8] = include_bytes!("chart.png");
const SECOND: i64 = 1000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SampleChat {
    id: String,
    title: String,
    pub project: String,
    minutes_ago: i64,
    #[serde(default)]
    pub pinned: bool,
    #[serde(default)]
    pub archived: bool,
    subagent_of: Option<String>,
    /// It inherits the first turn of this chat.
    fork_of: Option<String>,
    turns: Vec<SampleTurn>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct SampleTurn {
    /// All earlier turns are compacted into this.
    after_summary: Option<String>,
    prompt: String,
    #[serde(default)]
    with_chart: bool,
    steps: Vec<SampleStep>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SampleStep {
    thought: Option<String>,
    reply: Option<String>,
    call: Option<SampleCall>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SampleCall {
    name: String,
    arguments: Value,
    output: String,
    /// The id of the subagent that it starts.
    starts: Option<String>,
}

/// The `attachment` of the one image.
pub fn chart() -> Value {
    let id = Digest::from(Sha256::new_with_prefix(CHART)).id();
    json!({"attachmentId": id, "mediaType": "image/png", "width": 480, "height": 200, "bytes": CHART.len(), "name": "night-chart.png"})
}

impl SampleChat {
    fn created_at(&self, now: Timestamp) -> u64 {
        (now.as_millisecond() - self.minutes_ago * 60 * SECOND).unsigned_abs()
    }

    pub fn header(&self, cwd: &str, now: Timestamp) -> Header {
        Header {
            parent: self.subagent_of.clone().or(self.fork_of.clone()),
            subagent: self.subagent_of.is_some(),
            depth: self.subagent_of.is_some().into(),
            seeded: self.fork_of.is_some(),
            ..Header::new(&self.id, self.created_at(now), Some(cwd.to_owned()))
        }
    }

    pub fn write(
        &self,
        out: &mut dyn Write,
        header: &Header,
        all: &[SampleChat],
        now: Timestamp,
    ) -> Result<(), BuildError> {
        let builder = Builder::new(out, Encoding::Zstd, header)?;
        let mut player = SampleWriter { builder, all, now, turn: 0, messages: Vec::new() };
        if header.subagent {
            player.builder.append(rows::subagent_descriptor(&self.title, player.time()))?;
        }
        if let Some(parent) = player.chat(self.fork_of.as_ref()) {
            player.play(&parent.turns[0])?;
            player.add(Kind::EndSeed, json!({"inherited": true}))?;
        }
        self.turns.iter().try_for_each(|turn| player.play(turn))?;
        player.builder.append(title::given_by_user(&self.title, player.time()))?;
        player.builder.finish().map(drop)
    }
}

struct SampleWriter<'a, W> {
    builder: Builder<W>,
    all: &'a [SampleChat],
    now: Timestamp,
    turn: u64,
    /// The surface, after its head.
    messages: Vec<u64>,
}

impl<'a, W: Write> SampleWriter<'a, W> {
    fn chat(&self, id: Option<&String>) -> Option<&'a SampleChat> {
        self.all.iter().find(|chat| Some(&chat.id) == id)
    }

    fn time(&self) -> i64 {
        self.builder.time() + SECOND
    }

    fn id(&self) -> String {
        format!("sample-{}", self.builder.rows())
    }

    fn add(&mut self, kind: Kind, data: Value) -> Result<u64, BuildError> {
        self.builder.append(Event::new(kind, self.time(), data))
    }

    fn say(&mut self, message: Event) -> Result<(), BuildError> {
        self.messages.push(self.builder.append(message)?);
        Ok(())
    }

    fn play(&mut self, turn: &SampleTurn) -> Result<(), BuildError> {
        if let Some(summary) = turn.after_summary.as_deref() {
            self.compact(summary)?;
        }
        self.turn += 1;
        self.builder.append(rows::turn_start(self.turn, self.time()))?;
        for (step, script) in (1..).zip(&turn.steps) {
            let place = StepPlace { turn: self.turn, step };
            self.builder.append(place.event(Kind::StepStart, self.time(), json!({})))?;
            if (self.turn, step) == (1, 1) {
                self.builder.append(place.empty_head(&self.id(), self.time()))?;
            }
            if step == 1 {
                let image =
                    turn.with_chart.then(|| json!({"type": "image", "attachment": chart()}));
                let content = std::iter::once(text_block(&turn.prompt)).chain(image).collect();
                self.say(rows::user_message(&self.id(), "user", content, self.time()))?;
            }
            self.answer(place, script)?;
            self.builder.append(place.event(Kind::StepEnd, self.time(), json!({})))?;
        }
        self.builder.append(rows::turn_end(self.turn, "completed", self.time())).map(drop)
    }

    fn answer(&mut self, place: StepPlace, step: &SampleStep) -> Result<(), BuildError> {
        let call_id = format!("call-{}", self.builder.rows());
        let block = step.call.as_ref().map(|call| json!({"type": "tool-call", "id": call_id, "name": call.name, "arguments": call.arguments.to_string()}));
        let thought = step.thought.as_ref().map(|text| json!({"type": "reasoning", "text": text}));
        let content: Value = [thought, step.reply.as_deref().map(text_block), block.clone()]
            .into_iter()
            .flatten()
            .collect();
        let usage = json!({"inputTokens": 5000 + 120 * self.builder.rows(), "outputTokens": content.to_string().len() / 4});
        let model = Model {
            provider: "deepseek-official".to_owned(),
            name: "deepseek-v4-flash".to_owned(),
        };
        let mut reply = place.reply(&self.id(), &model, content, self.time());
        reply.data.edit(|data| data["usage"] = usage);
        self.say(reply)?;

        let Some((call, block)) = step.call.as_ref().zip(block) else { return Ok(()) };
        self.builder.append(place.call(&block, self.time()))?;
        if let Some(child) = self.chat(call.starts.as_ref()) {
            let (created_at, time) = (child.created_at(self.now), self.time());
            self.builder.append(rows::subagent_listing(
                &child.id,
                created_at,
                &child.title,
                time,
            ))?;
        }
        self.say(place.result(&self.id(), &call_id, &call.output, self.time()))
    }

    fn compact(&mut self, summary: &str) -> Result<(), BuildError> {
        let shadowed = std::mem::take(&mut self.messages);
        for row in rows::compaction(&self.id(), None, summary, shadowed, self.time()) {
            let is_message = row.is_checkpoint();
            let seq = self.builder.append(row)?;
            if is_message {
                self.messages.push(seq);
            }
        }
        Ok(())
    }
}
