//! Refuses a source whose macros expand too far, before glslang, which cannot be stopped, starts on them.
//!
//! The macros are expanded here too, and the work is counted. No condition is evaluated: every branch counts, and of
//! several definitions of a name the longest holds.

use super::includes::Includes;
use super::tokens::{self, Token};
use radsat_ir::file;
use radsat_ir::read::{Place, ReadError};
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// Every token that an expansion makes or passes on counts, and so does every byte that `##` pastes.
const MAX_WORK: usize = 2_000_000;
/// Of macro calls in the arguments of others, and of includes.
const MAX_NESTING: usize = 256;

type Word = Rc<str>;

struct Macro {
    /// `None` if it takes no list of arguments.
    parameters: Option<Vec<Word>>,
    body: Vec<Word>,
}

/// What is still to be read.
enum Pending {
    Word(Word),
    /// A macro's expansion ends here, so its name may be expanded again.
    End(Word),
}

/// A limit was passed while the named macro was being expanded.
struct Excess(Word);

struct Expander<'a> {
    includes: &'a Includes<'a>,
    visited: FxHashSet<PathBuf>,
    macros: FxHashMap<Word, Rc<Macro>>,
    expanding: FxHashSet<Word>,
    /// How many conditionals are open.
    conditions: usize,
    work: usize,
}

pub fn check(preamble: &str, source: &str, includes: &Includes) -> Result<(), ReadError> {
    let (visited, macros, expanding) = Default::default();
    let mut expander = Expander {
        includes,
        visited,
        macros,
        expanding,
        conditions: 0,
        work: 0,
    };
    [preamble, source]
        .into_iter()
        .try_for_each(|text| expander.file(text, None, 0))
}

fn words(tokens: &[Token]) -> Vec<Word> {
    tokens.iter().map(|token| token.text.into()).collect()
}

/// The source with its continued lines joined. The line ends that this removes follow the joined line.
fn joined(source: &str) -> String {
    let (mut result, mut held) = (String::new(), 0);
    for line in source.lines() {
        held += 1;
        match line.strip_suffix('\\') {
            Some(start) => result += start,
            None => result.extend([line, &"\n".repeat(std::mem::take(&mut held))]),
        }
    }
    result
}

impl Expander<'_> {
    /// `path` is that of an included file.
    fn file(&mut self, source: &str, path: Option<&Path>, depth: usize) -> Result<(), ReadError> {
        let source = joined(source);
        let lines = tokens::lines(&source);
        for run in lines.chunk_by(|a, b| a[0].text != "#" && b[0].text != "#") {
            let tokens = run.concat();
            let expanded = match (tokens[0].text, tokens::text_at(&tokens, 1)) {
                ("#", "include") => {
                    self.include(&tokens::spelt(&tokens[2..]), path, depth)?;
                    continue;
                }
                ("#", directive) => self.directive(directive, tokens.get(2..).unwrap_or_default()),
                _ => &tokens,
            };
            self.expand(words(expanded), 0).map_err(|Excess(name)| {
                let message = format!(
                    "expanding the macro `{name}` passes the limit of {MAX_WORK} tokens, or of {MAX_NESTING} nested calls"
                );
                let token = expanded.iter().find(|token| *token.text == *name).unwrap_or(&tokens[0]);
                let file = path.map(|path| path.display().to_string());
                ReadError { file, ..ReadError::new(message).at(Place::of(&source, token.start)) }
            })?;
        }
        Ok(())
    }

    /// Each file is read once. glslang complains of one that is missing.
    fn include(
        &mut self,
        quoted: &str,
        includer: Option<&Path>,
        depth: usize,
    ) -> Result<(), ReadError> {
        let found = self.includes.find(
            quoted.trim_matches(['"', '<', '>']),
            includer,
            quoted.starts_with('"'),
        );
        let is_new = |path: &PathBuf| {
            path.canonicalize()
                .is_ok_and(|path| self.visited.insert(path))
        };
        let Some(path) = found.filter(is_new).filter(|_| depth < MAX_NESTING) else {
            return Ok(());
        };
        let text = file::load_text(&path)
            .ok()
            .filter(|text| text.len() <= super::MAX_TEXT_BYTES);
        text.map_or(Ok(()), |text| self.file(&text, Some(&path), depth + 1))
    }

    /// Returns the tokens of the directive in which macros are expanded.
    fn directive<'a, 't>(&mut self, name: &str, rest: &'a [Token<'t>]) -> &'a [Token<'t>] {
        match name {
            "define" => self.define(rest),
            "undef" if self.conditions == 0 => _ = self.macros.remove(tokens::text_at(rest, 0)),
            "if" | "ifdef" | "ifndef" => self.conditions += 1,
            "endif" => self.conditions = self.conditions.saturating_sub(1),
            _ => {}
        }
        if matches!(name, "if" | "elif" | "line") {
            rest
        } else {
            &[]
        }
    }

    fn define(&mut self, tokens: &[Token]) {
        let Some((name, rest)) = tokens.split_first() else {
            return;
        };
        let has_list = rest
            .first()
            .is_some_and(|open| open.text == "(" && open.start == name.end());
        let (list, body) = rest.split_at(if has_list {
            tokens::after_group(rest, 0)
        } else {
            0
        });
        let names = list
            .iter()
            .filter(|token| token.is_name())
            .map(|token| token.text.into());
        if self
            .macros
            .get(name.text)
            .is_none_or(|known| known.body.len() <= body.len())
        {
            let definition = Macro {
                parameters: has_list.then(|| names.collect()),
                body: words(body),
            };
            self.macros.insert(name.text.into(), Rc::new(definition));
        }
    }

    fn expand(&mut self, words: Vec<Word>, depth: usize) -> Result<Vec<Word>, Excess> {
        let mut pending: Vec<Pending> = words.into_iter().rev().map(Pending::Word).collect();
        let (mut result, mut outermost) = (Vec::new(), Word::default());
        while let Some(name) = self.next(&mut pending) {
            let called = self
                .macros
                .get(&name)
                .filter(|_| !self.expanding.contains(&name));
            let Some(definition) = called
                .filter(|own| own.parameters.is_none() || opens_list(&pending))
                .cloned()
            else {
                result.push(name);
                continue;
            };
            if self.expanding.is_empty() {
                outermost = name.clone();
            }
            let arguments = if definition.parameters.is_some() {
                self.arguments(&mut pending)
            } else {
                Vec::new()
            };
            let body = self
                .substituted(&definition, arguments, depth)
                .ok_or_else(|| Excess(outermost.clone()))?;
            self.expanding.insert(name.clone());
            pending.push(Pending::End(name));
            pending.extend(body.into_iter().rev().map(Pending::Word));
        }
        Ok(result)
    }

    fn next(&mut self, pending: &mut Vec<Pending>) -> Option<Word> {
        loop {
            match pending.pop()? {
                Pending::Word(word) => return Some(word),
                Pending::End(name) => _ = self.expanding.remove(&name),
            }
        }
    }

    /// Reads a list of arguments, with its brackets.
    fn arguments(&mut self, pending: &mut Vec<Pending>) -> Vec<Vec<Word>> {
        let (mut arguments, mut current, mut depth) = (Vec::new(), Vec::new(), 0);
        self.next(pending);
        while let Some(word) = self
            .next(pending)
            .filter(|word| depth > 0 || &**word != ")")
        {
            depth += i32::from(&*word == "(") - i32::from(&*word == ")");
            if depth == 0 && &*word == "," {
                arguments.push(std::mem::take(&mut current));
            } else {
                current.push(word);
            }
        }
        arguments.push(current);
        arguments
    }

    fn spend(&mut self, work: usize) -> Option<()> {
        self.work += work;
        (self.work <= MAX_WORK).then_some(())
    }

    /// A macro's body with the arguments in it. `None` past a limit.
    fn substituted(
        &mut self,
        definition: &Macro,
        arguments: Vec<Vec<Word>>,
        depth: usize,
    ) -> Option<Vec<Word>> {
        self.spend(1 + arguments.iter().map(Vec::len).sum::<usize>())
            .filter(|()| depth < MAX_NESTING)?;
        let expanded = arguments
            .iter()
            .map(|argument| self.expand(argument.clone(), depth + 1).ok());
        let expanded: Vec<_> = expanded.collect::<Option<_>>()?;
        let is_paste = |n: usize| definition.body.get(n).is_some_and(|word| &**word == "##");
        let mut result: Vec<Word> = Vec::new();
        for (n, word) in definition
            .body
            .iter()
            .enumerate()
            .filter(|&(n, _)| !is_paste(n))
        {
            let is_pasted_on = n > 0 && is_paste(n - 1);
            let values = if is_pasted_on || is_paste(n + 1) {
                &arguments
            } else {
                &expanded
            };
            let place = definition
                .parameters
                .iter()
                .flatten()
                .position(|parameter| parameter == word);
            let mut words = place
                .and_then(|place| values.get(place))
                .map_or(std::slice::from_ref(word), Vec::as_slice);
            self.spend(1 + words.len())?;
            if is_pasted_on
                && let (Some(left), Some(right)) = (result.last_mut(), words.split_off_first())
            {
                self.spend(left.len() + right.len())?;
                *left = format!("{left}{right}").into();
            }
            result.extend_from_slice(words);
        }
        Some(result)
    }
}

fn opens_list(pending: &[Pending]) -> bool {
    let mut words = pending.iter().rev().filter_map(|item| {
        if let Pending::Word(word) = item {
            Some(word)
        } else {
            None
        }
    });
    words.next().is_some_and(|word| &**word == "(")
}
