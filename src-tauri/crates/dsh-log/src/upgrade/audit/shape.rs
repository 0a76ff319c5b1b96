//! A small language for the exact form of a payload.

use serde_json::Value;

use crate::Code;
use crate::json::Json;

type Test = fn(&Value) -> bool;

#[derive(Clone, Copy)]
pub(super) enum PayloadShape {
    Is(Test),
    OneOf(&'static [&'static str]),
    List(&'static PayloadShape),
    /// An object with these keys and no other. One that ends in `?` may be absent.
    Record(&'static [(&'static str, PayloadShape)]),
    /// The shape depends on the value, usually on a tag in it.
    By(fn(&Value) -> PayloadShape),
    /// A shape, and a condition between its parts.
    Where(&'static PayloadShape, Test),
    /// A shape whose invalid values have a code of their own.
    Coded(Code, &'static PayloadShape),
}

macro_rules! record {
    ($($key:literal: $shape:expr),* $(,)?) => {
        PayloadShape::Record(const { &[$(($key, $shape)),*] })
    };
}
pub(super) use record;

pub(super) const ANY: PayloadShape = PayloadShape::Is(|_| true);
pub(super) const NEVER: PayloadShape = PayloadShape::Is(|_| false);
pub(super) const TEXT: PayloadShape = PayloadShape::Is(Value::is_string);
pub(super) const NAME: PayloadShape = PayloadShape::Is(|value| value.name().is_some());
pub(super) const FLAG: PayloadShape = PayloadShape::Is(Value::is_boolean);
pub(super) const TRUE: PayloadShape = PayloadShape::Is(|value| value == true);
pub(super) const OBJECT: PayloadShape = PayloadShape::Is(Value::is_object);
pub(super) const NUMBER: PayloadShape = PayloadShape::Is(Value::is_number);
pub(super) const INTEGER: PayloadShape = PayloadShape::Is(|value| value.integer().is_some());
pub(super) const COUNT: PayloadShape = PayloadShape::Is(|value| value.count().is_some());
pub(super) const COUNT_OR_NULL: PayloadShape =
    PayloadShape::Is(|value| value.is_null() || value.count().is_some());
pub(super) const POSITIVE: PayloadShape = PayloadShape::Is(|value| value.count() > Some(0));
pub(super) const ONE: PayloadShape = PayloadShape::Is(|value| value.count() == Some(1));

/// One way in which a value departs from its shape.
pub(super) struct Misfit {
    pub code: Code,
    /// The keys and indexes that lead to it, innermost first.
    pub path: Vec<String>,
}

/// A few say it all, and a payload may be made of nothing else.
const MAX_MISFITS: usize = 64;

impl PayloadShape {
    pub fn misfits(self, value: &Value) -> Vec<Misfit> {
        let mut misfits = Vec::new();
        self.walk(value, &mut misfits);
        misfits
    }

    fn walk(self, value: &Value, misfits: &mut Vec<Misfit>) {
        let before = misfits.len();
        let fits = match (self, value) {
            _ if before >= MAX_MISFITS => true,
            (Self::Is(test), _) => test(value),
            (Self::OneOf(names), _) => value.as_str().is_some_and(|name| names.contains(&name)),
            (Self::List(shape), Value::Array(items)) => {
                for (at, item) in items.iter().enumerate() {
                    shape.walk_member(at, item, misfits);
                }
                true
            }
            (Self::Record(members), Value::Object(fields)) => {
                let at = |code, key: &str| Misfit { code, path: vec![key.to_owned()] };
                for (key, field) in fields {
                    match members.iter().find(|(name, _)| name.trim_end_matches('?') == key) {
                        Some((_, shape)) => shape.walk_member(key, field, misfits),
                        None => misfits.push(at(Code::LegacyExtraMember, key)),
                    }
                }
                let required = members.iter().filter(|(key, _)| !key.ends_with('?'));
                let missing = required.filter(|(key, _)| !value.has(key));
                misfits.extend(missing.map(|(key, _)| at(Code::LegacyMissingMember, key)));
                true
            }
            (Self::List(_) | Self::Record(_), _) => false,
            (Self::By(pick), _) => return pick(value).walk(value, misfits),
            (Self::Where(shape, test), _) => {
                shape.walk(value, misfits);
                misfits.len() > before || test(value)
            }
            (Self::Coded(code, shape), _) => {
                shape.walk(value, misfits);
                let invalid = |misfit: &&mut Misfit| misfit.code == Code::LegacyInvalidMember;
                misfits[before..].iter_mut().filter(invalid).for_each(|misfit| misfit.code = code);
                true
            }
        };
        if !fits {
            misfits.push(Misfit { code: Code::LegacyInvalidMember, path: Vec::new() });
        }
    }

    fn walk_member(self, key: impl ToString, value: &Value, misfits: &mut Vec<Misfit>) {
        let before = misfits.len();
        self.walk(value, misfits);
        misfits[before..].iter_mut().for_each(|misfit| misfit.path.push(key.to_string()));
    }
}

impl Misfit {
    pub fn describe(&self) -> String {
        let keys = self.path.iter().rev().map(String::as_str);
        let place = std::iter::once("data").chain(keys).collect::<Vec<_>>().join(".");
        match self.code {
            Code::LegacyExtraMember => format!("{place} is not allowed"),
            Code::LegacyMissingMember => format!("{place} is missing"),
            _ => format!("{place} is invalid"),
        }
    }

    /// Removes the member that it is about.
    pub fn remove_from(&self, value: &mut Value) -> Option<Value> {
        let (key, holders) = self.path.split_first()?;
        let holder = holders.iter().rev().try_fold(value, |holder, key| match holder {
            Value::Array(items) => items.get_mut(key.parse::<usize>().ok()?),
            _ => holder.get_mut(key),
        });
        holder?.unset(key)
    }
}
