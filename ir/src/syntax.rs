//! The s-expressions in which rules, instruction meanings and transfer functions are written.

use logos::Logos;
use std::ops::Range;

/// No pattern comes near this, and the limit keeps the recursion shallow.
const MAX_DEPTH: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct SyntaxError {
    pub message: String,
    /// Byte offsets in the text.
    pub span: Range<usize>,
}

#[derive(Logos)]
#[logos(skip r"[\s\u{feff}]+")]
#[logos(skip(r";[^\n]*", allow_greedy = true))]
enum Token {
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    #[regex(r"[^\s\u{feff}();]+")]
    Atom,
}

#[derive(Clone, Debug)]
pub struct Sexp {
    pub kind: Kind,
    pub span: Range<usize>,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Atom(String),
    List(Vec<Sexp>),
}

impl Sexp {
    /// Every expression in a text. `;` starts a comment.
    pub fn parse_all(text: &str) -> Result<Vec<Sexp>, SyntaxError> {
        let (mut items, mut open) = (Vec::new(), Vec::new());
        for (token, span) in Token::lexer(text).spanned() {
            let error = |message: &str| SyntaxError {
                message: message.into(),
                span: span.clone(),
            };
            match token.map_err(|()| error("unexpected character"))? {
                Token::Atom => items.push(Sexp {
                    kind: Kind::Atom(text[span.clone()].into()),
                    span,
                }),
                Token::Open if open.len() == MAX_DEPTH => {
                    return Err(error("parentheses nest more than 64 deep"));
                }
                Token::Open => open.push((span, std::mem::take(&mut items))),
                Token::Close => {
                    let (start, outer) =
                        open.pop().ok_or_else(|| error("this `)` closes nothing"))?;
                    let list = std::mem::replace(&mut items, outer);
                    items.push(Sexp {
                        kind: Kind::List(list),
                        span: start.start..span.end,
                    });
                }
            }
        }
        match open.pop() {
            Some((span, _)) => Err(SyntaxError {
                message: "this `(` is never closed".into(),
                span,
            }),
            None => Ok(items),
        }
    }

    pub fn error(&self, message: impl Into<String>) -> SyntaxError {
        SyntaxError {
            message: message.into(),
            span: self.span.clone(),
        }
    }

    pub fn as_atom(&self) -> Option<&str> {
        match &self.kind {
            Kind::Atom(text) => Some(text),
            Kind::List(_) => None,
        }
    }

    pub fn atom(&self) -> Result<&str, SyntaxError> {
        self.as_atom()
            .ok_or_else(|| self.error("expected a word, or a list that starts with one"))
    }

    /// The head and the rest of a list that starts with a word.
    pub fn as_call(&self) -> Option<(&str, &[Sexp])> {
        let Kind::List(items) = &self.kind else {
            return None;
        };
        Some((items.first()?.as_atom()?, &items[1..]))
    }
}

/// The end of a message that offers the known name nearest to a misspelt one; empty if none is near.
pub fn suggestion<T: AsRef<str>>(wrong: &str, known: impl IntoIterator<Item = T>) -> String {
    let distance = |name: &T| {
        strsim::damerau_levenshtein(&wrong.to_lowercase(), &name.as_ref().to_lowercase())
    };
    let near = known
        .into_iter()
        .filter(|name| distance(name) <= 1 + wrong.len() / 4);
    // Case only breaks ties.
    let nearest = near.min_by_key(|name| {
        (
            distance(name),
            strsim::damerau_levenshtein(wrong, name.as_ref()),
        )
    });
    nearest.map_or(String::new(), |name| {
        format!("; did you mean `{}`?", name.as_ref())
    })
}
