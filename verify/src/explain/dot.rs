//! The e-graph around a cover, in Graphviz's language.

use super::Explanation;
use itertools::Itertools;
use radsat_ir::{Index, Op, Term};
use std::collections::BTreeSet;

/// A regrouped sum can have hundreds of nodes in a class, which no drawing could show.
const NODES_PER_CLASS: usize = 8;

fn quoted(text: &str) -> String {
    format!(
        "\"{}\"",
        text.replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('\n', "\\n")
    )
}

impl Explanation<'_> {
    /// The classes of the cover and of the source, and those up to `depth` operands away. A filled node is in the
    /// cover, a bold one is in the source, and a dashed edge leads to what a permission allows in a class's place.
    pub fn dot(&self, depth: usize) -> String {
        let closure = self.history.closure;
        let source = self.history.function.terms.nodes().ids();
        let mut classes: BTreeSet<Term> = source
            .chain(self.chosen.iter().copied())
            .map(|term| closure.find(term))
            .collect();
        for _ in 0..depth.min(closure.nodes.len()) {
            let family = classes
                .iter()
                .flat_map(|&class| closure.family(class))
                .map(|member| member.0);
            let operands = classes
                .iter()
                .flat_map(|&class| self.shown(class))
                .flat_map(|node| closure.nodes[node].args.clone());
            let new = family
                .chain(operands)
                .filter(|class| !classes.contains(class))
                .collect_vec();
            if new.is_empty() {
                break;
            }
            classes.extend(new);
        }
        let clusters = classes.iter().map(|&class| self.cluster(class)).join("");
        let edges = classes
            .iter()
            .flat_map(|&class| self.shown(class))
            .map(|node| self.edges(node, &classes))
            .join("");
        let name = quoted(&self.history.function.name);
        format!(
            "digraph {name} {{\n  compound=true\n  node [shape=box]\n{clusters}{edges}{}}}\n",
            self.allowances(&classes)
        )
    }

    fn shown(&self, class: Term) -> Vec<Term> {
        let nodes = self.history.closure[class].nodes.iter().copied();
        nodes
            .sorted_by_key(|node| !self.chosen.contains(node))
            .take(NODES_PER_CLASS)
            .collect()
    }

    fn label(&self, node: Term) -> String {
        let own = match self.history.closure.nodes[node].op {
            Op::Prim(prim, permits) if permits.is_empty() => prim.name().into(),
            Op::Prim(prim, _) => format!("{}~", prim.name()),
            op => {
                let mut terms = radsat_ir::Terms::default();
                let leaf = terms.leaf(op);
                terms.show(leaf, 0)
            }
        };
        let rule = self
            .history
            .builders
            .get(&node)
            .and_then(|&step| self.history.name(step));
        rule.map_or(own.clone(), |rule| format!("{own}\nby {rule}"))
    }

    fn cluster(&self, class: Term) -> String {
        let line = |node: Term| {
            let styles = [
                (true, "rounded"),
                (self.chosen.contains(&node), "filled"),
                (self.history.is_source(node), "bold"),
            ];
            let style = styles
                .iter()
                .filter(|style| style.0)
                .map(|style| style.1)
                .join(",");
            format!(
                "    n{} [label={} style=\"{style}\" fillcolor=palegreen]\n",
                node.index(),
                quoted(&self.label(node))
            )
        };
        let hidden = self.history.closure[class]
            .nodes
            .len()
            .saturating_sub(NODES_PER_CLASS);
        let label = if hidden > 0 {
            format!("and {hidden} more")
        } else {
            String::new()
        };
        let nodes = self.shown(class).into_iter().map(line).join("");
        format!(
            "  subgraph cluster_{} {{\n    style=dotted label=\"{label}\"\n{nodes}  }}\n",
            class.index()
        )
    }

    fn edges(&self, node: Term, classes: &BTreeSet<Term>) -> String {
        let closure = self.history.closure;
        let colour = if self.chosen.contains(&node) {
            "black"
        } else {
            "grey"
        };
        let edge = |&class: &Term| {
            let head = if class == closure.find(node) {
                String::new()
            } else {
                format!(" lhead=cluster_{}", class.index())
            };
            format!(
                "  n{} -> n{} [color={colour}{head}]\n",
                node.index(),
                self.shown(class)[0].index()
            )
        };
        closure.nodes[node]
            .args
            .iter()
            .filter(|class| classes.contains(class))
            .map(edge)
            .join("")
    }

    fn allowances(&self, classes: &BTreeSet<Term>) -> String {
        let history = &self.history;
        let ends = history.steps.entries().map(|(id, (step, _))| {
            (
                [step.from, step.to].map(|end| history.closure.find(history.shifted(end))),
                history.name(id),
            )
        });
        let drawn = ends
            .filter(|([from, to], _)| from != to && classes.contains(from) && classes.contains(to));
        let edge = |(ends, name): ([Term; 2], Option<&str>)| {
            let ([tail, head], [from, to]) = (
                ends.map(|class| self.shown(class)[0].index()),
                ends.map(Index::index),
            );
            let label = quoted(name.unwrap_or_default());
            format!(
                "  n{tail} -> n{head} [style=dashed color=blue ltail=cluster_{from} lhead=cluster_{to} xlabel={label}]\n"
            )
        };
        drawn.unique_by(|entry| entry.0).map(edge).join("")
    }
}
