//! Parses the GLSL that the generator writes. Types are skipped, since each value carries its own.
//!
//! The text is trusted to be valid, so a surprise is a panic.

use super::value::Scalar;
use logos::Logos;
use std::collections::HashMap;

/// From the loosest to the tightest.
const PRECEDENCE: [&[&str]; 11] = [
    &["||"],
    &["^^"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];
const ASSIGNMENTS: [&str; 11] = [
    "=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=",
];
/// The name under which an array's or a struct's constructor is called.
pub const LIST: &str = "[]";

#[derive(Logos)]
#[logos(skip r"\s+")]
enum Token {
    #[regex(r"[A-Za-z_][A-Za-z_0-9]*")]
    #[regex(r"[0-9]+(\.[0-9]+)?(e-?[0-9]+)?u?")]
    #[regex(r"(<<|>>|[-+*/%&|^<>=!])=?")]
    #[regex(r"\+\+|--|&&|\|\||\^\^|[~?:;,.(){}\[\]]")]
    Any,
}

#[derive(Clone)]
pub enum Expr<'t> {
    Literal(Scalar),
    Name(&'t str),
    /// An element, a column, or a struct's field.
    Index(Box<Expr<'t>>, Box<Expr<'t>>),
    Swizzle(Box<Expr<'t>>, Vec<usize>),
    /// Of a function, a constructor or an operator.
    Call(&'t str, Vec<Expr<'t>>),
    /// A condition and two values, of which one is evaluated.
    Choose(Box<[Expr<'t>; 3]>),
    /// The operator is empty in a plain assignment.
    Assign(Box<Expr<'t>>, &'t str, Box<Expr<'t>>),
}

pub enum Stmt<'t> {
    Declare(&'t str, Expr<'t>),
    Evaluate(Expr<'t>),
    Block(Vec<Stmt<'t>>),
    If(Expr<'t>, Box<[Stmt<'t>; 2]>),
    Loop {
        tests_first: bool,
        condition: Expr<'t>,
        body: Box<Stmt<'t>>,
        step: Option<Expr<'t>>,
    },
    Switch(Expr<'t>, Vec<Stmt<'t>>),
    /// A case, or the default.
    Label(Option<Expr<'t>>),
    Break,
    Continue,
    Return(Option<Expr<'t>>),
    Discard,
}

pub struct Parameter<'t> {
    pub name: &'t str,
    pub is_copied_out: bool,
}

pub struct Function<'t> {
    pub parameters: Vec<Parameter<'t>>,
    pub body: Stmt<'t>,
}

#[derive(Default)]
pub struct Program<'t> {
    pub functions: HashMap<&'t str, Function<'t>>,
    pub globals: Vec<Stmt<'t>>,
}

struct Parser<'t> {
    /// In reverse order.
    tokens: Vec<&'t str>,
    structs: Vec<&'t str>,
    /// No two structs have a field of the same name.
    fields: HashMap<&'t str, usize>,
}

/// Lines that declare the interface are left out: the caller gives those variables their values.
pub fn parse<'t>(texts: &[&'t str]) -> Program<'t> {
    let is_code = |line: &&str| {
        !["#", "//", "layout", "shared"]
            .iter()
            .any(|start| line.starts_with(start))
    };
    let lines = texts.iter().flat_map(|text| text.lines()).filter(is_code);
    let mut tokens: Vec<&str> = lines
        .flat_map(|line| Token::lexer(line).spanned().map(|(_, at)| &line[at]))
        .collect();
    tokens.retain(|token| !["const", "precise"].contains(token));
    tokens.reverse();
    let mut parser = Parser {
        tokens,
        structs: Vec::new(),
        fields: HashMap::new(),
    };
    let mut program = Program::default();
    while !parser.tokens.is_empty() {
        if parser.accept("struct") {
            parser.structure();
        } else if parser.peek(2) == "(" {
            program.functions.extend([parser.function()]);
        } else {
            program.globals.push(parser.statement());
        }
    }
    program
}

fn is_name(token: &str) -> bool {
    token.starts_with(|first: char| first.is_ascii_alphabetic())
}

fn literal(token: &str) -> Option<Scalar> {
    if is_name(token) {
        return token.parse().ok().map(Scalar::Bool);
    }
    let unsigned = token
        .strip_suffix('u')
        .and_then(|digits| digits.parse().ok())
        .map(Scalar::Uint);
    let signed = token.parse().ok().map(Scalar::Int);
    unsigned.or(signed).or_else(|| {
        token
            .parse::<f32>()
            .ok()
            .map(|float| Scalar::Float(float.into()))
    })
}

impl<'t> Parser<'t> {
    fn peek(&self, ahead: usize) -> &'t str {
        self.tokens
            .iter()
            .rev()
            .nth(ahead)
            .copied()
            .unwrap_or_default()
    }

    fn take(&mut self) -> &'t str {
        self.tokens.pop().expect("the text ends early")
    }

    fn accept(&mut self, token: &str) -> bool {
        self.tokens.pop_if(|next| *next == token).is_some()
    }

    fn expect(&mut self, token: &str) {
        assert_eq!(self.take(), token);
    }

    fn until<T>(&mut self, end: &str, mut item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        let mut items = Vec::new();
        while !self.accept(end) {
            items.push(item(self));
            self.accept(",");
        }
        items
    }

    fn before(&mut self, end: &str) -> Expr<'t> {
        let expr = self.expression();
        self.expect(end);
        expr
    }

    fn optional(&mut self, end: &str) -> Option<Expr<'t>> {
        (!self.accept(end)).then(|| self.before(end))
    }

    fn condition(&mut self) -> Expr<'t> {
        self.expect("(");
        self.before(")")
    }

    /// A type, a name and perhaps an array's length. Returns the name.
    fn declarator(&mut self) -> &'t str {
        self.take();
        let name = self.take();
        if self.accept("[") {
            self.before("]");
        }
        name
    }

    fn structure(&mut self) {
        let name = self.take();
        self.structs.push(name);
        self.expect("{");
        let fields = self.until("}", |parser| (parser.declarator(), parser.expect(";")).0);
        self.fields.extend(fields.into_iter().zip(0..));
        self.expect(";");
    }

    fn function(&mut self) -> (&'t str, Function<'t>) {
        let name = self.declarator();
        self.expect("(");
        let parameters = self.until(")", |parser| {
            let is_copied_out = parser.accept("out") || parser.accept("inout");
            Parameter {
                name: parser.declarator(),
                is_copied_out,
            }
        });
        (
            name,
            Function {
                parameters,
                body: self.statement(),
            },
        )
    }

    fn statement(&mut self) -> Stmt<'t> {
        let first = self.take();
        match first {
            "{" => Stmt::Block(self.until("}", Self::statement)),
            "if" => {
                let condition = self.condition();
                let then = self.statement();
                let otherwise = if self.accept("else") {
                    self.statement()
                } else {
                    Stmt::Block(Vec::new())
                };
                Stmt::If(condition, Box::new([then, otherwise]))
            }
            "for" | "while" | "do" => self.cycle(first),
            "switch" => {
                let selector = self.condition();
                self.expect("{");
                Stmt::Switch(selector, self.until("}", Self::statement))
            }
            "case" | "default" => Stmt::Label(self.optional(":")),
            "return" => Stmt::Return(self.optional(";")),
            "break" if self.accept(";") => Stmt::Break,
            "continue" if self.accept(";") => Stmt::Continue,
            "discard" if self.accept(";") => Stmt::Discard,
            _ => {
                self.tokens.push(first);
                if !is_name(self.peek(1)) || !is_name(first) {
                    return Stmt::Evaluate(self.before(";"));
                }
                let name = self.declarator();
                self.expect("=");
                Stmt::Declare(name, self.before(";"))
            }
        }
    }

    fn cycle(&mut self, keyword: &str) -> Stmt<'t> {
        if keyword == "do" {
            let body = Box::new(self.statement());
            self.expect("while");
            return Stmt::Loop {
                tests_first: false,
                condition: self.before(";"),
                body,
                step: None,
            };
        }
        if keyword == "while" {
            let condition = self.condition();
            return Stmt::Loop {
                tests_first: true,
                condition,
                body: Box::new(self.statement()),
                step: None,
            };
        }
        self.expect("(");
        let start = self.statement();
        let condition = self.before(";");
        let step = self.optional(")");
        Stmt::Block(vec![
            start,
            Stmt::Loop {
                tests_first: true,
                condition,
                body: Box::new(self.statement()),
                step,
            },
        ])
    }

    fn expression(&mut self) -> Expr<'t> {
        let left = self.binary(0);
        if self.accept("?") {
            let then = self.before(":");
            return Expr::Choose(Box::new([left, then, self.expression()]));
        }
        let (operator, right) = match self.peek(0) {
            "++" | "--" => (self.take(), Expr::Literal(Scalar::Int(1))),
            next if ASSIGNMENTS.contains(&next) => (self.take(), self.expression()),
            _ => return left,
        };
        Expr::Assign(
            Box::new(left),
            &operator[..operator.len() - 1],
            Box::new(right),
        )
    }

    fn binary(&mut self, level: usize) -> Expr<'t> {
        let Some(operators) = PRECEDENCE.get(level) else {
            return self.unary();
        };
        let mut left = self.binary(level + 1);
        while operators.contains(&self.peek(0)) {
            let operator = self.take();
            let right = self.binary(level + 1);
            left = match operator {
                "&&" => Expr::Choose(Box::new([left, right, Expr::Literal(Scalar::Bool(false))])),
                "||" => Expr::Choose(Box::new([left, Expr::Literal(Scalar::Bool(true)), right])),
                _ => Expr::Call(operator, vec![left, right]),
            };
        }
        left
    }

    fn unary(&mut self) -> Expr<'t> {
        if ["-", "!", "~"].contains(&self.peek(0)) {
            return Expr::Call(self.take(), vec![self.unary()]);
        }
        let mut expr = self.primary();
        loop {
            if self.accept("[") {
                expr = Expr::Index(Box::new(expr), Box::new(self.before("]")));
            } else if self.accept(".") {
                expr = self.member(expr);
            } else {
                return expr;
            }
        }
    }

    fn member(&mut self, whole: Expr<'t>) -> Expr<'t> {
        let name = self.take();
        let channel = |letter| "xyzwrgba".find(letter).expect("a swizzle") % 4;
        let parts = self
            .fields
            .get(name)
            .map_or_else(|| name.chars().map(channel).collect(), |&field| vec![field]);
        match parts[..] {
            [only] => Expr::Index(
                Box::new(whole),
                Box::new(Expr::Literal(Scalar::Int(only as i32))),
            ),
            _ => Expr::Swizzle(Box::new(whole), parts),
        }
    }

    fn primary(&mut self) -> Expr<'t> {
        let token = self.take();
        if token == "(" {
            return self.before(")");
        }
        let is_array =
            self.peek(1) == "]" && self.peek(0) == "[" && self.accept("[") && self.accept("]");
        if self.accept("(") {
            let name = if is_array || self.structs.contains(&token) {
                LIST
            } else {
                token
            };
            return Expr::Call(name, self.until(")", Self::expression));
        }
        literal(token).map_or(Expr::Name(token), Expr::Literal)
    }
}
