//! The macro behind the table of calls.

/// Each line is `name(arguments) -> Reply = body;`, and the body may use the three names at the top.
///
/// With `, tool(permission)` before the `=`, agents get the call too, and its doc comments are what
/// the model reads. A tool must answer with an object, so a list names its key: `tool(None, "files")`.
macro_rules! calls {
    (
        |$drydock:ident, $grants:ident, $job:ident|
        $(
            $(#[doc = $doc:literal])*
            $name:ident($($(#[$attribute:meta])* $argument:ident: $type:ty),*) -> $reply:ty
                $(, tool $tool:tt)? = $body:expr;
        )*
    ) => {
        /// A call on an open home, as the window sends it.
        #[derive(serde::Deserialize, ts_rs::TS)]
        #[serde(tag = "name", content = "args")]
        #[ts(export)]
        #[expect(non_camel_case_types)]
        pub enum HomeCall {
            $($name { $($(#[$attribute])* $argument: $type),* },)*
        }

        #[cfg(test)]
        #[derive(ts_rs::TS)]
        #[ts(export)]
        #[expect(dead_code)]
        struct HomeReplies {
            $($name: $reply,)*
        }

        $(
            #[allow(unused_variables, reason = "few bodies need all three")]
            fn $name($drydock: &Drydock, $grants: &Grants, $job: &Job, $($argument: $type),*) -> Result<$reply> {
                $body
            }
        )*

        impl HomeCall {
            pub const NAMES: &[&str] = &[$(stringify!($name)),*];

            /// Checks the paths among the arguments, makes the call, and gives its reply as JSON.
            pub fn answer(self, drydock: &Drydock, grants: &Grants, job: &Job) -> Result<String> {
                let reply = match self {
                    $(Self::$name { $($argument),* } => {
                        $(Argument::check(&$argument, grants, drydock)?;)*
                        serde_json::to_string(&$name(drydock, grants, job, $($argument),*)?)
                    })*
                };
                reply.map_err(|error| Error::Io { path: "The reply".to_owned(), detail: error.to_string() })
            }
        }

        pub(crate) fn tools() -> impl Iterator<Item = ToolHandler> {
            let tools = [$(
                tool!($($tool)? [$($doc)*] $name [$($(#[$attribute])* $argument: $type),*])
            ),*];
            tools.into_iter().flatten()
        }
    };
}

/// The agents' tool for one line of the table, if the line asks for one.
macro_rules! tool {
    (
        ($needs:expr $(, $key:literal)?) [$($doc:literal)*] $name:ident
        [$($(#[$attribute:meta])* $argument:ident: $type:ty),*]
    ) => {{
        $(#[doc = $doc])*
        #[derive(serde::Deserialize, schemars::JsonSchema)]
        struct Arguments {
            $($(#[$attribute])* $argument: $type),*
        }
        Some(ToolHandler::of(stringify!($name), $needs, |call, Arguments { $($argument),* }| {
            // The user's permission covers an agent's paths, so its grants are not kept.
            let reply = $name(call.drydock, &Grants::default(), call.job, $($argument),*);
            $(let reply = reply.map(|list| serde_json::json!({$key: list}));)?
            reply
        }))
    }};
    ([$($doc:literal)*] $name:ident $arguments:tt) => {
        None
    };
}

pub(super) use {calls, tool};
