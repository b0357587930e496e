//! A schedule as an SVG picture: time runs down, each slot or unit has a column, and a curve joins a result to its use.

use super::{Explained, Line};
use itertools::Itertools;
use maud::{Markup, html};

const COLUMN: usize = 280;
const ROW: usize = 46;
/// An instruction leaves the rest of its row to the curves.
const HEIGHT: usize = 22;
const GAP: usize = 4;
/// How many letters fit in a column.
const LETTERS: usize = 39;

impl Explained {
    /// A line's top left corner and its width. One with no column takes them all.
    fn cell(&self, line: &Line) -> [usize; 3] {
        let column = self
            .columns
            .iter()
            .position(|&name| line.unit == Some(name));
        let width = if column.is_some() {
            COLUMN
        } else {
            COLUMN * self.columns.len()
        };
        [
            GAP + COLUMN * column.unwrap_or(0),
            ROW * (line.place.step + 1),
            width - 2 * GAP,
        ]
    }

    fn instruction(&self, line: &Line) -> Markup {
        let [x, y, width] = self.cell(line);
        // The picture already shows what an R600 line starts with: its group and its slot.
        let text = line
            .unit
            .and_then(|unit| line.text.split_once(&format!(" {unit}: ")))
            .map_or(&*line.text, |parts| parts.1);
        let text = text.split_whitespace().join(" ");
        let fill = match line.unit {
            _ if !line.rules.is_empty() => "#ffe2a8",
            Some(_) => "#d6e8ff",
            None => "#e8e8e8",
        };
        html! {
            g {
                title { ([text.clone()].into_iter().chain(line.notes()).join("\n")) }
                rect x=(x) y=(y) width=(width) height=(HEIGHT) rx="4" fill=(fill) {}
                text x=(x + GAP) y=(y + 2 * HEIGHT / 3) { (String::from_iter(text.chars().take(LETTERS * (width + 2 * GAP) / COLUMN))) }
            }
        }
    }

    fn dependence(&self, maker: &Line, user: &Line) -> Markup {
        let ([x1, y1], [x2, y2]) = [maker, user]
            .map(|line| self.cell(line))
            .map(|[x, y, _]| [x + COLUMN / 2, y])
            .into();
        // A long curve bows out, so that it does not lie under the short ones.
        let (y1, bend) = (y1 + HEIGHT, y2.saturating_sub(y1 + ROW).min(2 * COLUMN));
        html! { path d=(format!("M{x1} {y1} Q{} {} {x2} {y2}", (x1 + x2) / 2 + bend, (y1 + y2) / 2)) {} }
    }

    /// An instruction that a rule led to is orange, and pointing at it names the rules.
    pub fn schedule(&self) -> String {
        let rows = self.lines.last().map_or(0, |line| line.place.step) + 2;
        let picture = html! {
            svg xmlns="http://www.w3.org/2000/svg" width=(COLUMN * self.columns.len()) height=(ROW * rows)
                font-family="monospace" font-size="11" {
                title { (self.report) }
                rect width="100%" height="100%" fill="white" {}
                @for (n, name) in self.columns.iter().enumerate() {
                    text x=(COLUMN * n + COLUMN / 2) y=(2 * ROW / 3) text-anchor="middle" font-weight="bold" { (name) }
                }
                g fill="none" stroke="#4a6fa5" stroke-opacity="0.6" {
                    @for line in &self.lines {
                        @for &maker in &line.reads { (self.dependence(&self.lines[maker], line)) }
                    }
                }
                @for line in &self.lines { (self.instruction(line)) }
            }
        };
        picture.into_string() + "\n"
    }
}
