//! Splits the text into tokens.

use super::{Result, refuse};
use logos::Logos;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n]+")]
#[logos(skip(r";[^\n]*", allow_greedy = true))]
#[logos(skip r"/\*([^*]|\*+[^*/])*\*+/")]
pub enum Kind {
    #[regex(r#"%([-a-zA-Z$._0-9]+|"[^"]*")"#)]
    Local,
    #[regex(r#"@([-a-zA-Z$._0-9]+|"[^"]*")"#)]
    Global,
    #[regex(r#"([-a-zA-Z$._0-9]+|"[^"]*"):"#)]
    Label,
    #[regex(r"[a-zA-Z_][a-zA-Z0-9_]*")]
    Word,
    #[regex(r"-?[0-9]+")]
    Integer,
    #[regex(r"[-+]?[0-9]+\.[0-9]*([eE][-+]?[0-9]+)?")]
    Decimal,
    #[regex(r"0x[HKLMR]?[0-9a-fA-F]+")]
    Hexadecimal,
    #[regex(r#""[^"]*""#)]
    String,
    #[regex(r#"c"[^"]*""#)]
    Bytes,
    #[regex(r"![-a-zA-Z$._0-9\\]*")]
    Metadata,
    #[regex(r"#[0-9]+")]
    AttributeGroup,
    #[regex(r"#dbg_[a-z_]+")]
    DebugRecord,
    /// The name of a comdat or of a summary entry, which matter only to a linker.
    #[regex(r#"[$^]([-a-zA-Z$._0-9]+|"[^"]*")"#)]
    LinkerName,
    #[regex(r"[=,*()\[\]{}<>|:]|\.\.\.")]
    Punctuation,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub at: usize,
    /// The grammar ignores lines, but they show where a construct ends that is skipped without being understood.
    pub starts_line: bool,
}

impl<'a> Token<'a> {
    /// The text without its sigil, colon and quotes.
    pub fn name(&self) -> &'a str {
        let bare = match self.kind {
            Kind::Local | Kind::Global | Kind::Bytes => &self.text[1..],
            Kind::Label => &self.text[..self.text.len() - 1],
            _ => self.text,
        };
        bare.trim_matches('"')
    }
}

/// The tokens, the last of which is [`Kind::End`].
pub fn tokens(text: &str) -> Result<Vec<Token<'_>>> {
    let (mut found, mut end) = (Vec::new(), 0);
    for (kind, span) in Kind::lexer(text).spanned() {
        let Ok(kind) = kind else {
            let character = text
                .get(span.start..)
                .and_then(|rest| rest.chars().next())
                .unwrap_or_default();
            refuse!(at span.start, "unexpected character {character:?}");
        };
        let starts_line = found.is_empty() || text[end..span.start].contains('\n');
        end = span.end;
        found.push(Token {
            kind,
            at: span.start,
            text: &text[span],
            starts_line,
        });
    }
    found.push(Token {
        kind: Kind::End,
        text: "",
        at: end,
        starts_line: true,
    });
    Ok(found)
}

/// The bytes of a string, in which `\\` is a backslash and `\41` a byte.
pub fn unescape(text: &str) -> Vec<u8> {
    let digit = |byte: u8| char::from(byte).to_digit(16).map(|value| value as u8);
    let (mut bytes, mut rest) = (Vec::new(), text.as_bytes());
    loop {
        let (byte, length) = match *rest {
            [] => return bytes,
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] => digit(high)
                .zip(digit(low))
                .map_or((b'\\', 1), |(h, l)| (h << 4 | l, 3)),
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}
