//! Colour for the words that a reader looks for first.

use anstream::stream::RawStream;
use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};

const WORDS: [(&str, AnsiColor); 5] = [
    ("error", AnsiColor::Red),
    ("refuted", AnsiColor::Red),
    ("warning", AnsiColor::Yellow),
    ("undecided", AnsiColor::Yellow),
    ("proved", AnsiColor::Green),
];

/// The text as it should go to the stream: plain unless that is a terminal, with `NO_COLOR` and `CLICOLOR_FORCE` obeyed.
/// JSON is always plain.
pub fn styled(text: &str, stream: &impl RawStream) -> String {
    if AutoStream::choice(stream) == ColorChoice::Never || text.starts_with('{') {
        return text.into();
    }
    text.split_inclusive([':', ';', ',', '\n'])
        .map(phrase)
        .collect()
}

/// A word is marked where it makes a whole phrase, and so not in "0 refuted".
fn phrase(text: &str) -> String {
    let bare = text.trim_matches([':', ';', ',', '\n', ' ']);
    WORDS
        .iter()
        .find(|(word, _)| *word == bare)
        .map_or(text.into(), |(word, colour)| {
            let style = Style::new().bold().fg_color(Some((*colour).into()));
            text.replacen(word, &format!("{style}{word}{style:#}"), 1)
        })
}
