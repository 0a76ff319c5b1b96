//! Writes a log of an old format row by row, for what no pinned release can be made to write.

use std::path::Path;

use drydock_testkit::pack;
use serde_json::{Value, json};

/// Stands in the rows for half of a surrogate pair, which a `Value` cannot hold.
pub const HIGH_HALF: &str = "<high>";
pub const LOW_HALF: &str = "<low>";

pub struct Draft {
    pub header: Value,
    pub rows: Vec<Value>,
    pub format: u64,
    pub next_seq: u64,
    pub turn: u64,
    pub step: u64,
}

pub fn text(words: &str) -> Value {
    json!([{"type": "text", "text": words}])
}

pub fn call(id: &str, name: &str) -> Value {
    json!({"type": "tool-call", "id": id, "name": name, "arguments": "{}"})
}

pub fn message(id: &str, source: Value, words: &str) -> Value {
    json!({"id": id, "role": "user", "source": source, "content": text(words)})
}

pub fn model() -> Value {
    json!({"provider": "deepseek-official", "model": "deepseek-flash"})
}

impl Draft {
    pub fn new(id: &str, format: u64, cwd: &Path) -> Self {
        let mut header = json!({"type": "session", "version": format, "id": id, "createdAt": 1, "cwd": cwd, "delegationDepth": 0});
        if format >= 2 {
            header["isSeeded"] = false.into();
        }
        Self { header, rows: Vec::new(), format, next_seq: 0, turn: 0, step: 0 }
    }

    pub fn add(&mut self, kind: &str, data: Value) -> &mut Value {
        let seq = self.next_seq;
        self.next_seq += 1;
        self.rows.push(json!({"type": kind, "seq": seq, "time": 100 + seq, "data": data}));
        self.rows.last_mut().unwrap()
    }

    pub fn add_in_step(&mut self, kind: &str, mut data: Value) -> &mut Value {
        (data["turn"], data["step"]) = (self.turn.into(), self.step.into());
        self.add(kind, data)
    }

    /// Puts the last row on the surface.
    pub fn append(&mut self) -> &mut Value {
        let row = self.rows.last_mut().unwrap();
        row["surfaceOp"] = "append".into();
        row
    }

    /// Puts the last row in the place of others.
    pub fn replace(&mut self, covered: &[u64]) {
        let (start, end) = if self.format < 3 { ("start", "end") } else { ("startSeq", "endSeq") };
        let row = self.rows.last_mut().unwrap();
        row["surfaceOp"] = json!({"op": "replace", start: covered.first(), end: covered.last()});
        row["sourceEventSeqs"] = json!(covered);
    }

    /// The last row of a type.
    pub fn last(&mut self, kind: &str) -> &mut Value {
        self.rows.iter_mut().rfind(|row| row["type"] == kind).unwrap()
    }

    pub fn last_seq(&mut self, kind: &str) -> u64 {
        self.last(kind)["seq"].as_u64().unwrap()
    }

    pub fn start_step(&mut self) {
        self.step += 1;
        self.add_in_step("step/start", json!({}));
    }

    pub fn start_turn(&mut self, prompt: &str) {
        (self.turn, self.step) = (self.turn + 1, 0);
        self.add("turn/start", json!({"turn": self.turn}));
        self.start_step();
        if self.format == 3 && self.turn == 1 {
            let source = json!({"kind": "plugin", "plugin": "@deepseek-ai/dsh-system-prompt"});
            let mut head = message("head", source, "Be brief.");
            head["role"] = "system".into();
            self.add_in_step("system/message", json!({"message": head}));
            self.append();
        }
        self.say(json!({"kind": "user"}), prompt);
        self.request("Be brief.");
    }

    pub fn say(&mut self, source: Value, words: &str) -> &mut Value {
        self.add("user/message", message(&format!("m{}", self.next_seq), source, words));
        self.append()
    }

    pub fn request(&mut self, system: &str) {
        let mut header = json!({"config": model()});
        if self.format < 3 {
            header["system"] = system.into();
        }
        self.add("request/header", json!({"header": header, "reason": "change"}));
    }

    pub fn chunk(&mut self, chunk: Value) {
        self.add_in_step("assistant/chunk", json!({"chunk": chunk}));
    }

    /// A row that stands for one chunk for each of `texts`.
    pub fn packed(&mut self, texts: &[&str]) -> &mut Value {
        let data = json!({"turn": self.turn, "step": self.step, "index": 0, "dt": vec![1; texts.len() - 1], "texts": texts});
        let seq = self.next_seq;
        self.next_seq += texts.len() as u64;
        self.rows
            .push(json!({"type": "text-chunks", "seq0": seq, "time0": 100 + seq, "data": data}));
        self.rows.last_mut().unwrap()
    }

    /// A reply, and the stream that gave it.
    pub fn reply(&mut self, content: Value) -> &mut Value {
        let blocks = content.as_array().unwrap().iter().enumerate();
        let ends = blocks
            .map(|(index, block)| json!({"type": "block-end", "index": index, "block": block}));
        let chunks: Vec<_> =
            ends.chain([json!({"type": "finish", "reason": {"kind": "stop"}})]).collect();
        let first = self.next_seq;
        if self.format < 2 {
            chunks.into_iter().for_each(|chunk| self.chunk(chunk));
            return self.reply_citing(first, content);
        }
        let stream = chunks.iter().map(|chunk| json!({"type": "chunk", "time": 1, "chunk": chunk}));
        let row = self.reply_citing(first, content);
        row.as_object_mut().unwrap().remove("sourceEventSeqs");
        row["data"]["stream"] = stream.collect();
        row
    }

    /// A reply that cites every row from `first` on.
    pub fn reply_citing(&mut self, first: u64, content: Value) -> &mut Value {
        let mut source = model();
        source["kind"] = "model".into();
        let message = json!({"id": format!("m{first}"), "role": "assistant", "source": source, "content": content});
        let cited = (first..self.next_seq).collect();
        self.add_in_step("assistant/message", json!({"message": message}))["sourceEventSeqs"] =
            cited;
        self.append()
    }

    /// Starts a call and gives its result.
    pub fn run(&mut self, id: &str, name: &str, output: &str) -> &mut Value {
        let started = self.next_seq;
        self.add_in_step("tool/call", json!({"callId": id, "name": name, "arguments": "{}"}));
        let mut result = message(&format!("m{started}"), json!({"kind": "tool", "callId": id}), "");
        result["content"] =
            json!([{"type": "tool-result", "toolCallId": id, "content": text(output)}]);
        self.add_in_step("tool/result", json!({"message": result}))["sourceEventSeqs"] =
            json!([started]);
        self.append()
    }

    pub fn end_step(&mut self) {
        self.add_in_step("step/end", json!({}));
    }

    pub fn end_turn(&mut self, reason: Value) {
        self.end_step();
        self.add("turn/end", json!({"turn": self.turn, "reason": reason}));
    }

    /// A turn with one tool call, open at its second step.
    pub fn begin(&mut self) {
        self.start_turn("What is here?");
        self.reply(json!([call("c1", "bash")]));
        self.run("c1", "bash", "a.txt");
        self.end_step();
        self.start_step();
    }

    pub fn close(&mut self) {
        self.reply(text("One file."));
        self.end_turn(json!({"kind": "completed"}));
    }

    pub fn pack(&self) -> Vec<u8> {
        let lines = std::iter::once(&self.header).chain(&self.rows).map(Value::to_string);
        pack(lines.map(|line| line.replace(HIGH_HALF, r"\ud83d").replace(LOW_HALF, r"\udea2")))
    }
}
