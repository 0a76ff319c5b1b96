//! The API as tools for agents. They run outside the agent's sandbox, so every call passes the
//! same gate: the user's permission, the schema, and masking of whatever goes back.

mod access;
mod changes;
mod exports;
mod list;
mod other_clients;
mod read;
mod search;
mod tools;

use std::cell::RefCell;
use std::sync::LazyLock;

use drydock_base::api::{Error, Failure, Job, Permission, Result, Sender, Tool, ToolEffect};
use redact::{KnownSecrets, MaskCounts, Redactor};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::Drydock;

pub(crate) use self::exports::AgentExports;

/// No list in an answer is longer, so that none floods a model's context.
const MAX_ITEMS: usize = 200;

static OFFERS: LazyLock<Vec<ToolHandler>> = LazyLock::new(|| {
    tools::offers().into_iter().chain(crate::calls::tools()).chain(changes::offers()).collect()
});

type Arguments = Map<String, Value>;
type Run = dyn Fn(&ToolCall, Arguments) -> Result<Value> + Send + Sync;

pub(crate) struct ToolHandler {
    tool: Tool,
    /// `id` or `ids`, if it takes one that can be left to mean the calling session.
    own_session: Option<&'static str>,
    run: Box<Run>,
}

/// One use of a tool.
pub(crate) struct ToolCall<'a> {
    pub drydock: &'a Drydock,
    pub job: &'a Job,
    tool: &'a str,
    given: &'a Arguments,
    /// Those of the whole home. Any title or message may repeat one with nothing to give it away.
    known: RefCell<KnownSecrets>,
}

impl Drydock {
    /// Those that the user allows now.
    pub fn tools(&self) -> Vec<Tool> {
        let allowed = self.agent_access().allowed;
        let tools = OFFERS.iter().map(|offer| &offer.tool);
        tools
            .filter(|tool| tool.needs.is_none_or(|need| allowed.contains(&need)))
            .cloned()
            .collect()
    }

    /// Also one that the user does not allow now.
    pub fn has_tool(&self, name: &str) -> bool {
        OFFERS.iter().any(|offer| offer.tool.name == name)
    }

    /// The answer, or `{"error": ...}` as the command prints it. Both are masked and bounded.
    pub fn call_tool(&self, tool: &str, given: &Arguments, job: &Job) -> Result<Value, Value> {
        let call = ToolCall { drydock: self, job, tool, given, known: RefCell::default() };
        let release = |mut answer: Value| {
            if cut_lists(&mut answer) {
                answer["truncated"] = true.into();
            }
            call.redactor().mask_json(&mut answer, &mut MaskCounts::new());
            answer
        };
        call.run().map(release).map_err(|error| release(json!({"error": Failure::from(error)})))
    }
}

impl ToolCall<'_> {
    fn run(&self) -> Result<Value> {
        let offer = OFFERS.iter().find(|offer| offer.tool.name == self.tool);
        let offer = offer.ok_or_else(|| bad_call(format!("there is no tool `{}`", self.tool)))?;
        if let Some(need) = offer.tool.needs {
            self.require(need)?;
        }
        // What the schema leaves out cannot be reached, whatever the type behind it would take.
        let known = &offer.tool.schema["properties"];
        if let Some(unknown) = self.given.keys().find(|field| known.get(field).is_none()) {
            return Err(bad_call(format!("unknown field `{unknown}`")));
        }
        let mut arguments = self.given.clone();
        if let Some(field) = offer.own_session.filter(|field| !arguments.contains_key(*field)) {
            let Sender::Session(id) = self.caller()? else {
                return Err(bad_call(format!("`{field}` is needed, as the caller is not known")));
            };
            arguments.insert(field.to_owned(), if field == "id" { json!(id) } else { json!([id]) });
        }
        self.learn_secrets(&[])?;
        (offer.run)(self, arguments)
    }

    /// Those of the sessions `ids`, or with none of the home.
    fn learn_secrets(&self, ids: &[String]) -> Result<()> {
        self.known.borrow_mut().add_all(&self.drydock.search.known_secrets(ids, self.job)?);
        Ok(())
    }

    /// Paths stay whole, since agents pass them back.
    fn redactor(&self) -> Redactor {
        self.known.borrow().redactor()
    }

    /// In the user's time zone.
    fn day_of(&self, time: i64) -> String {
        let time = jiff::Timestamp::from_millisecond(time).unwrap_or_default();
        (self.drydock.env.time_zone)().to_datetime(time).date().to_string()
    }

    fn require(&self, permission: Permission) -> Result<()> {
        if self.drydock.agent_access().allowed.contains(&permission) {
            Ok(())
        } else {
            Err(Error::NotAllowed { tool: self.tool.to_owned() })
        }
    }

    /// MCP does not say who calls, so the link is asked who is inside this very call.
    fn caller(&self) -> Result<Sender> {
        let mut sessions = indexmap::IndexSet::new();
        for link in self.drydock.home.links() {
            let is_this = |call: &dsh_home::link::Caller| {
                call.tool == self.tool && call.arguments.as_object() == Some(self.given)
            };
            sessions.extend(link.callers()?.into_iter().filter(is_this).map(|call| call.session));
        }
        match (sessions.pop(), sessions.is_empty()) {
            (session, true) => Ok(session.map_or(Sender::Program, Sender::Session)),
            _ => Err(bad_call("two sessions made this same call at once".to_owned())),
        }
    }
}

impl ToolHandler {
    /// A tool that the type of its arguments describes, doc comment and all.
    pub fn of<A: JsonSchema + DeserializeOwned, R: Serialize>(
        name: &str,
        needs: Option<Permission>,
        run: impl Fn(&ToolCall, A) -> Result<R> + Send + Sync + 'static,
    ) -> Self {
        let run = move |call: &ToolCall, arguments| Ok(json!(run(call, parse(arguments)?)?));
        Self::new(name, needs, schema_of::<A>(), Box::new(run))
    }

    fn new(name: &str, needs: Option<Permission>, mut schema: Arguments, run: Box<Run>) -> Self {
        let mut description = schema.shift_remove("description").unwrap_or_default();
        let own_session = ["id", "ids"].into_iter().find(|field| make_optional(&mut schema, field));
        if let (Some(field), Value::String(text)) = (own_session, &mut description) {
            text.push_str(&format!(" If `{field}` is left out, it is the calling session."));
        }
        schema.shift_remove("title");
        schema.entry("properties").or_insert(json!({}));
        schema.insert("additionalProperties".to_owned(), false.into());
        let description = description.as_str().unwrap_or_default().replace('\n', " ");
        let tool =
            Tool { name: name.to_owned(), description, schema, needs, effect: ToolEffect::Reads };
        Self { tool, own_session, run }
    }

    /// For one that does more than read.
    fn with_effect(mut self, effect: ToolEffect) -> Self {
        self.tool.effect = effect;
        self
    }
}

/// With no references, which not every model provider follows.
fn schema_of<T: JsonSchema>() -> Arguments {
    let settings = SchemaSettings::default().with(|settings| {
        (settings.inline_subschemas, settings.meta_schema) = (true, None);
    });
    std::mem::take(settings.into_generator().into_root_schema_for::<T>().ensure_object())
}

/// Returns whether it was required.
fn make_optional(schema: &mut Arguments, field: &str) -> bool {
    let required = schema.get_mut("required").and_then(Value::as_array_mut);
    required.is_some_and(|required| required.extract_if(.., |name| name == field).count() > 0)
}

fn parse<T: DeserializeOwned>(arguments: Arguments) -> Result<T> {
    serde_json::from_value(arguments.into()).map_err(|error| bad_call(error.to_string()))
}

fn bad_call(detail: String) -> Error {
    Error::BadToolCall { detail }
}

/// Returns whether it cut any.
fn cut_lists(value: &mut Value) -> bool {
    let cut_each = |was_cut, inner| cut_lists(inner) || was_cut;
    match value {
        Value::Array(items) => {
            let is_long = items.len() > MAX_ITEMS;
            items.truncate(MAX_ITEMS);
            items.iter_mut().fold(is_long, cut_each)
        }
        Value::Object(fields) => fields.values_mut().fold(false, cut_each),
        _ => false,
    }
}
