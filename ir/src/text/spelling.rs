//! How actions, signatures and inputs are spelt. The spelling follows from their serde derives, so that a new variant
//! or field needs no case here.
//!
//! | Rust | Text |
//! |---|---|
//! | `Kill` | `kill` |
//! | `Storage(2)` | `(storage 2)` |
//! | `Return { scalars: 1 }` | `(return scalars: 1)` |
//! | `Atomic(access, Add)` | `(atomic (space: local ...) add)` |
//! | `[0, 2, 0]` | `(0 2 0)` |
//! | `COHERENT \| STREAMING`, and no flag | `coherent+streaming`, `none` |

use crate::syntax::{Kind, Sexp, SyntaxError};
use crate::transfer::{Extras, Hints};
use bitflags::Flags;
use itertools::Itertools;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
// Only as a tree that serde can write and read.
use toml::{Table, Value};

/// Starts a sequence whose first element would otherwise be taken for a variant's name.
const LIST: &str = "list";

fn to_value(data: &impl Serialize) -> Value {
    Value::try_from(data).expect("the IR's types are trees of words and small numbers")
}

pub fn spell(data: &impl Serialize) -> String {
    one(&to_value(data))
}

/// The fields in which a structure differs from its default, without parentheses.
pub fn spell_changes<T: Serialize + Default>(data: &T) -> String {
    fn changes(value: &mut Value, default: &Value) {
        if let Value::Table(fields) = value {
            fields.retain(|key, field| Some(&*field) != default.get(key));
            for (key, field) in fields {
                default.get(key).inspect(|default| changes(field, default));
            }
        }
    }
    let mut value = to_value(data);
    changes(&mut value, &to_value(&T::default()));
    items(&value)
}

fn one(value: &Value) -> String {
    match value {
        Value::String(word) => word.clone(),
        Value::Table(fields) => match fields.iter().exactly_one() {
            Ok((variant, inner @ Value::Table(_))) => format!("({variant} {})", items(inner)),
            Ok((variant, Value::Array(inner))) if inner.len() < 2 => {
                format!("({variant}: {})", one(&fields[variant]))
            }
            Ok((variant, inner)) => format!("({variant} {})", items(inner)),
            Err(_) => format!("({})", items(value)),
        },
        Value::Array(elements) if elements.first().is_none_or(Value::is_str) => {
            format!("({LIST} {})", items(value))
        }
        Value::Array(_) => format!("({})", items(value)),
        Value::Integer(number) => number.to_string(),
        Value::Boolean(flag) => flag.to_string(),
        Value::Float(_) | Value::Datetime(_) => unreachable!("the IR has only words"),
    }
}

/// What stands between a value's parentheses.
fn items(value: &Value) -> String {
    match value {
        Value::Table(fields) => fields
            .iter()
            .map(|(key, field)| format!("{key}: {}", one(field)))
            .join(" "),
        Value::Array(elements) => elements.iter().map(one).join(" "),
        _ => one(value),
    }
}

pub fn read<T: DeserializeOwned>(sexp: &Sexp) -> Result<T, SyntaxError> {
    from_value(sexp, value(sexp)?)
}

/// A structure from its fields, which follow `head`.
pub fn read_fields<T: DeserializeOwned>(head: &Sexp, items: &[Sexp]) -> Result<T, SyntaxError> {
    from_value(head, fields(items)?)
}

fn from_value<T: DeserializeOwned>(at: &Sexp, value: Value) -> Result<T, SyntaxError> {
    value.try_into().map_err(|error| at.error(error.message()))
}

fn key(sexp: &Sexp) -> Option<&str> {
    sexp.as_atom()?.strip_suffix(':')
}

fn fields(items: &[Sexp]) -> Result<Value, SyntaxError> {
    let field = |pair: &[Sexp]| match (key(&pair[0]), pair) {
        (Some(key), [_, field]) => Ok((key.to_owned(), value(field)?)),
        _ => Err(pair[0].error("expected `field: value`")),
    };
    items.chunks(2).map(field).try_collect().map(Value::Table)
}

fn atom(word: &str) -> Value {
    match (word.parse(), word.parse()) {
        (Ok(number), _) => Value::Integer(number),
        (_, Ok(flag)) => Value::Boolean(flag),
        _ => Value::String(word.into()),
    }
}

fn value(sexp: &Sexp) -> Result<Value, SyntaxError> {
    let list = |items: &[Sexp]| match items.first().and_then(key) {
        Some(_) => fields(items),
        None => items.iter().map(value).try_collect().map(Value::Array),
    };
    let items = match &sexp.kind {
        Kind::Atom(word) => {
            return Ok(atom(word));
        }
        Kind::List(items) => items,
    };
    let head = items
        .first()
        .filter(|head| head.as_atom().is_some() && key(head).is_none());
    match (
        head.map(value).transpose()?,
        items.get(1..).unwrap_or_default(),
    ) {
        (Some(Value::String(name)), rest) if name == LIST => list(rest),
        (Some(Value::String(variant)), [only]) => {
            Ok(Value::Table(Table::from_iter([(variant, value(only)?)])))
        }
        (Some(Value::String(variant)), rest) => {
            Ok(Value::Table(Table::from_iter([(variant, list(rest)?)])))
        }
        _ => list(items),
    }
}

pub fn spell_flags<F: Flags>(flags: &F) -> String {
    match flags.is_empty() {
        true => "none".into(),
        false => flags
            .iter_names()
            .map(|(name, _)| name.to_lowercase())
            .join("+"),
    }
}

fn read_flags<F: Flags>(text: &str) -> Result<F, String> {
    let add = |flags: F, name: &str| match F::from_name(&name.to_uppercase()) {
        Some(flag) => Ok(flags.union(flag)),
        None => Err(format!(
            "unknown flag `{name}`, expected some of {}",
            spell_flags(&F::all())
        )),
    };
    text.split('+')
        .filter(|&name| name != "none")
        .try_fold(F::empty(), add)
}

macro_rules! spelt_by_name {
    ($($flags:ty),*) => {$(
        impl Serialize for $flags {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(&spell_flags(self))
            }
        }

        impl<'de> Deserialize<'de> for $flags {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                read_flags(&String::deserialize(deserializer)?).map_err(D::Error::custom)
            }
        }
    )*};
}

spelt_by_name!(Hints, Extras);
