//! `radsat run`. `docs/commands.md` describes the JSON that it reads and writes.

use super::binaries::{self, Loaded};
use super::{Reading, files};
use crate::workbench::Saved;
use crate::{Error, Source, source};
use radsat_ir::Input;
use radsat_ir::effect::Space;
use radsat_ir::interpret::interpret;
use radsat_ir::pattern::parse_word;
use radsat_ir::world::{Fill, World};
use radsat_isa::r600::decode;
use radsat_isa::r600::effects::Bindings;
use radsat_isa::r600::simulate::{MAX_LANES, RunError, simulate};
use radsat_isa::si::simulate as si;
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

const SCHEMA: u32 = 1;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  radsat run blur.frag --target cypress --lanes 4
  radsat run blur.o --source blur.frag --inputs pixel.json")]
pub struct Arguments {
    /// A source (.ll, .spv, .vert, .frag, .comp), a binary, or a counterexample (.json) that `prove` saved.
    program: PathBuf,
    /// The chip; an ELF object or a .gsh names its own.
    #[arg(long, value_name = "CHIP")]
    target: Option<String>,
    /// For a binary: the source that it was compiled from, which says what its resource numbers mean.
    #[arg(long, value_name = "FILE")]
    source: Option<PathBuf>,
    /// Inputs and memory, as JSON. What it does not set comes from the seed.
    #[arg(long, value_name = "FILE")]
    inputs: Option<PathBuf>,
    /// On Southern Islands, behave as llc and Mesa expect where the hardware's behaviour is not confirmed.
    #[arg(long)]
    trust_peers: bool,
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=MAX_LANES as i64))]
    lanes: u8,
    /// What the seed makes.
    #[arg(long, default_value = "floats", value_parser = ["floats", "colours", "small", "mixed"])]
    fill: String,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Inputs {
    schema: u32,
    /// One word for all lanes, or a list with one for each.
    #[serde(default)]
    inputs: BTreeMap<String, Value>,
    /// By space, then byte address: consecutive words.
    #[serde(default)]
    memory: BTreeMap<String, BTreeMap<String, Vec<Value>>>,
}

fn word(value: &Value) -> Result<u32, String> {
    let bits = match value {
        Value::String(text) => parse_word(text),
        Value::Number(number) if number.is_f64() => {
            number.as_f64().map(|float| (float as f32).to_bits())
        }
        _ => parse_word(&value.to_string()),
    };
    bits.ok_or_else(|| format!("{value} is not a 32-bit number"))
}

fn input_named(name: &str) -> Option<Input> {
    let number = |letter| name.strip_prefix(letter)?.parse().ok();
    if let Some(register) = number('s')
        .map(Input::Scalar)
        .or_else(|| number('v').map(Input::Vector))
    {
        return Some(register);
    }
    let (place, channel) = name.rsplit_once('.')?;
    let channel = ["x", "y", "z", "w"]
        .iter()
        .position(|known| *known == channel)? as u8;
    if let Some((buffer, line)) = place
        .strip_prefix("CB")
        .and_then(|rest| rest.strip_suffix(']')?.split_once('['))
    {
        return Some(Input::Uniform {
            buffer: buffer.parse().ok()?,
            word: line.parse::<u16>().ok()?.checked_mul(4)? + u16::from(channel),
        });
    }
    let attribute = || {
        Some(Input::Attribute {
            index: place.strip_prefix("Param")?.parse().ok()?,
            channel,
        })
    };
    attribute().or_else(|| {
        Some(Input::Register {
            index: place.strip_prefix('R')?.parse().ok()?,
            channel,
        })
    })
}

fn apply(inputs: &Inputs, world: &mut World) -> Result<(), String> {
    if inputs.schema != SCHEMA {
        return Err(format!(
            "its schema is {}, and this release reads {SCHEMA}",
            inputs.schema
        ));
    }
    for (name, value) in &inputs.inputs {
        let input = input_named(name).ok_or_else(|| {
            format!("`{name}` is not an input such as R1.x, CB0[2].y, Param0.z, s4 or v0")
        })?;
        let words = value
            .as_array()
            .cloned()
            .unwrap_or_else(|| vec![value.clone(); world.lanes]);
        if words.len() != world.lanes {
            return Err(format!(
                "`{name}` has {} values for {} lanes",
                words.len(),
                world.lanes
            ));
        }
        words.iter().enumerate().try_for_each(|(lane, value)| {
            word(value).map(|bits| world.set_input(lane, input, bits))
        })?;
    }
    for (name, runs) in &inputs.memory {
        let mut spaces = (0..16)
            .flat_map(|n| [Space::Storage(n), Space::Image(n), Space::Constant(n)])
            .chain([Space::Local, Space::Global]);
        let space = spaces
            .find(|&space| space.name() == *name)
            .ok_or_else(|| format!("`{name}` is not a space such as global, local or storage0"))?;
        for (address, words) in runs {
            let bytes: Vec<u8> = words
                .iter()
                .map(word)
                .collect::<Result<Vec<_>, _>>()?
                .into_iter()
                .flat_map(u32::to_le_bytes)
                .collect();
            let long = address
                .strip_prefix("0x")
                .and_then(|digits| u64::from_str_radix(digits, 16).ok());
            let start = long
                .filter(|start| start >> 48 == 0)
                .map_or_else(|| word(&json!(address)).map(u64::from), Ok)?;
            world.set_bytes(space, start, &bytes);
        }
    }
    Ok(())
}

fn outcome(world: &World) -> Value {
    let show = |bits: u32| json!({"bits": format!("{bits:#010x}"), "int": bits.cast_signed(), "float": format!("{:?}", f32::from_bits(bits))});
    let outcome = &world.outcome;
    let exports = outcome.exports.iter().map(|(&(lane, kind, index, channel), &bits)| json!({"lane": lane, "kind": kind, "index": index, "channel": &"xyzw"[channel..=channel], "value": show(bits)}));
    let streams = outcome.streams.iter().map(
        |(&(lane, buffer, word), &bits)| json!({"lane": lane, "buffer": buffer, "word": word, "value": show(bits)}),
    );
    let written: BTreeSet<_> = outcome
        .memory
        .keys()
        .map(|&(space, address)| (space, address & !3))
        .collect();
    let memory = written.into_iter().map(|(space, address)| json!({"space": space.name(), "address": address, "value": show(world.read(space, address, 4))}));
    let returned = outcome
        .returned
        .iter()
        .map(|(&(lane, word), &bits)| json!({"lane": lane, "word": word, "value": show(bits)}));
    json!({"schema": SCHEMA, "killed": outcome.killed, "returned": Value::from_iter(returned), "exports": Value::from_iter(exports), "streams": Value::from_iter(streams), "memory": Value::from_iter(memory)})
}

/// The only one of a file's functions.
fn only<T>(mut found: Vec<T>, path: &Path) -> Result<T, Error> {
    found
        .pop()
        .filter(|_| found.is_empty())
        .ok_or_else(|| Error::input(path, "name one of its functions with --entry"))
}

pub fn run(arguments: Arguments) -> Result<(), Error> {
    let Arguments {
        program: path,
        target,
        source: source_path,
        inputs,
        trust_peers,
        seed,
        lanes,
        fill,
        reading,
    } = arguments;
    let fills = [
        ("colours", Fill::Colours),
        ("small", Fill::Small),
        ("mixed", Fill::Mixed),
    ];
    let mut world = World::new(
        seed,
        lanes.into(),
        fills
            .iter()
            .find(|known| known.0 == fill)
            .map_or(Fill::Floats, |known| known.1),
    );
    world.trusts_peers = trust_peers;
    if let Some(path) = inputs {
        let inputs = serde_json::from_str(&files::load(&path)?.text())
            .map_err(|error| Error::input(&path, error))?;
        apply(&inputs, &mut world).map_err(|message| Error::input(&path, message))?;
    }
    let file = reading.load(&path)?;
    if file.has_extension(&["json"]) {
        return files::print(
            format!("{:#}\n", Saved::replay(&file, target.as_deref())?).as_bytes(),
        );
    }
    if file.is_program() {
        let target = target.ok_or_else(|| {
            Error::Usage("a source's inputs depend on the chip, so give --target".into())
        })?;
        let unit = only(source::read(&file, &reading.options(&target))?, &path)?;
        interpret(&unit.function, &mut world)
            .map_err(|error| Error::Undecided(error.to_string()))?;
    } else {
        run_binary(
            binaries::load(&path, file.bytes(), target.as_deref())?,
            &path,
            source_path,
            reading,
            &mut world,
        )?;
    }
    files::print(format!("{:#}\n", outcome(&world)).as_bytes())
}

fn run_binary(
    loaded: Loaded,
    path: &Path,
    source: Option<PathBuf>,
    reading: Reading,
    world: &mut World,
) -> Result<(), Error> {
    let options = reading.options(match &loaded {
        Loaded::R600 { chip, .. } => chip.name(),
        Loaded::Si { chip, .. } => chip.name,
    });
    let unit = source
        .map(|path| only(source::read(&Source::load(&path)?, &options)?, &path))
        .transpose()?;
    let is_wanted = |name: &String| options.entry.as_ref().is_none_or(|entry| entry == name);
    let fail = |is_endless: bool, error: String| {
        if is_endless {
            Error::Undecided(error)
        } else {
            Error::input(path, error)
        }
    };
    match loaded {
        Loaded::R600 {
            binaries,
            chip,
            convention,
            ..
        } => {
            let binary = only(
                binaries
                    .into_iter()
                    .filter(|binary| is_wanted(&binary.name))
                    .collect(),
                path,
            )?;
            let bindings = unit.map_or(Bindings::plain(convention), |unit| {
                Bindings::of(&unit.function)
            });
            let program =
                decode(&binary.code, chip.generation).map_err(|error| Error::input(path, error))?;
            world.set_bytes(Space::Table, binary.origin as u64, &binary.code);
            simulate(&program, chip, bindings, world)
                .map(drop)
                .map_err(|error| fail(matches!(error, RunError::StepLimit), error.to_string()))
        }
        Loaded::Si { binaries, chip } => {
            let binary = only(
                binaries
                    .into_iter()
                    .filter(|binary| is_wanted(&binary.name))
                    .collect(),
                path,
            )?;
            let setting = unit.map_or_else(
                || si::Setting::guess(&binary),
                |unit| si::Setting::learn(&unit.function, world),
            );
            si::simulate(&binary, chip, setting, world)
                .map(drop)
                .map_err(|error| fail(error == si::RunError::StepLimit, error.to_string()))
        }
    }
}
