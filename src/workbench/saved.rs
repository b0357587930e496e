//! A counterexample as a file. It carries its rule file's text, so it can be replayed anywhere.

use super::replay::{Runs, Trial};
use super::{RuleFile, is_chip};
use crate::{Error, Source, options};
use radsat_ir::launch::Mode;
use radsat_ir::pattern::parse_word;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;

const SCHEMA: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Saved {
    schema: u32,
    rule: String,
    target: String,
    keeps_denormals: bool,
    ieee: bool,
    /// Words as a rule file spells them, by variable and by address.
    inputs: BTreeMap<String, String>,
    memory: BTreeMap<String, String>,
    rules: String,
}

impl Saved {
    pub(super) fn of(trial: &Trial, file: &RuleFile) -> Saved {
        let hex = |bits: &u32| format!("{bits:#010x}");
        Saved {
            schema: SCHEMA,
            rule: trial.rule.name.clone(),
            target: trial.machine.device.name().into(),
            keeps_denormals: trial.machine.mode.keeps_denormals,
            ieee: trial.machine.mode.ieee,
            inputs: trial
                .rule
                .holes
                .iter()
                .cloned()
                .zip(trial.holes.iter().map(hex))
                .collect(),
            memory: trial
                .memory
                .iter()
                .map(|(address, word)| (hex(address), hex(word)))
                .collect(),
            rules: file.text.clone(),
        }
    }

    /// Runs a saved counterexample, on its own chip unless another is named.
    pub fn replay(source: &Source, target: Option<&str>) -> Result<serde_json::Value, Error> {
        let saved: Saved = serde_json::from_str(&source.text()).map_err(|error| {
            Error::input(
                source.path(),
                format!("it is not a saved counterexample: {error}"),
            )
        })?;
        let mut json =
            serde_json::to_value(saved.run(source.path(), target)?).expect("it is plain data");
        (json["schema"], json["rule"]) = (SCHEMA.into(), saved.rule.into());
        Ok(json)
    }

    fn run(&self, path: &Path, target: Option<&str>) -> Result<Runs, Error> {
        let bad = |message: String| Error::input(path, message);
        if self.schema != SCHEMA {
            return Err(bad(format!(
                "its schema is {}, and this release reads {SCHEMA}",
                self.schema
            )));
        }
        let file = RuleFile::read(&Source::new(
            format!("the rules in {}", path.display()),
            &*self.rules,
        ))?;
        let entries = file.entries.iter();
        let mut rules = entries.flat_map(|entry| {
            std::iter::repeat(entry).zip(entry.written.rule.clone().directions())
        });
        let (entry, rule) = rules
            .find(|found| found.1.name == self.rule)
            .ok_or_else(|| bad(format!("it has no rule `{}`", self.rule)))?;
        let chip = options::device(target.unwrap_or(&self.target))?;
        let mode = Mode {
            keeps_denormals: self.keeps_denormals,
            ieee: self.ieee,
        };
        let machine = entry
            .machines
            .iter()
            .find(|machine| is_chip(machine, chip) && machine.mode == mode);
        let machine = *machine.ok_or_else(|| {
            bad(format!(
                "its rule is not for {} in that float mode",
                chip.name()
            ))
        })?;
        let word = |text: &String| {
            parse_word(text).ok_or_else(|| bad(format!("`{text}` is not a 32-bit number")))
        };
        let input = |name| {
            word(
                self.inputs
                    .get(name)
                    .ok_or_else(|| bad(format!("it has no value for `{name}`")))?,
            )
        };
        let holes = rule
            .holes
            .iter()
            .map(input)
            .collect::<Result<Vec<_>, _>>()?;
        let cells = self
            .memory
            .iter()
            .map(|(address, bits)| Ok((word(address)?, word(bits)?)));
        let memory = cells.collect::<Result<_, Error>>()?;
        Ok(Trial {
            rule: &rule,
            machine,
            holes: &holes,
            memory: &memory,
            proof_cache: options::default_cache(),
        }
        .run())
    }
}
