//! On programs that are dense in loads, stores and counted loops, the validator accepts what the passes do, and the
//! interpreter agrees with it.

use radsat_ir::Function;
use radsat_ir::effect::Space;
use radsat_ir::interpret::interpret;
use radsat_ir::pass::{Forward, Passes};
use radsat_ir::read::Family;
use radsat_ir::world::{Fill, World};

struct Writer {
    random: fastrand::Rng,
    family: Family,
    text: String,
    /// The terms that can be used here.
    values: Vec<String>,
    names: usize,
}

impl Writer {
    fn value(&mut self) -> String {
        let recent = self.values.len().saturating_sub(self.random.usize(1..10));
        self.values[self.random.usize(recent..self.values.len())].clone()
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("%{}", self.names)
    }

    /// An action with its address, and how many words it moves.
    fn access(&mut self, verb: &str) -> (String, usize) {
        let base = match self.random.u8(..8) {
            0 => format!("(and {} 12)", self.value()),
            1 => "0".into(),
            _ => "(and CB0[0].x 12)".into(),
        };
        let (step, words) = (self.random.u32(..4), 1 << self.random.usize(..2));
        let address = format!("(add {base} {})", 4 * step);
        let plain = |space, unit| format!("({verb} space: {space} unit: {unit} width: word)");
        let routed = |route| format!("(transfer route: {route} operation: ({verb} word))");
        match (self.family, self.random.u8(..4), verb) {
            (Family::R600, 0, _) => (format!("{} {address}", plain("local", 1)), 1),
            (Family::R600, _, "load") => (format!("{} {address}", plain("global", 1)), words),
            (Family::R600, ..) => (
                format!("{} (add (lshr {base} 2) {step})", plain("global", 4)),
                words,
            ),
            (Family::Si, 0, _) => (format!("{} {address}", routed("local")), 1),
            (Family::Si, 1, _) => (format!("{} {base} 0 {}", routed("global"), 4 * step), words),
            (Family::Si, ..) => (
                format!(
                    "{} 0 0 256 0 0 {address} 0",
                    routed("(buffer indexed: false format: raw)")
                ),
                words,
            ),
        }
    }

    fn block(&mut self, depth: usize) {
        let outer = self.values.len();
        for _ in 0..self.random.usize(1..12) {
            match self.random.u8(..if depth < 3 { 16 } else { 13 }) {
                0..6 => {
                    let (action, words) = self.access("store");
                    let data = Vec::from_iter((0..words).map(|_| self.value()));
                    self.text += &format!("{action} {}\n", data.join(" "));
                }
                11 => {
                    let (line, result) = (self.value(), self.name());
                    self.text += &format!(
                        "{result} <- (load space: (constant 1) unit: 16 width: word) (and {line} 3)\n"
                    );
                    self.values.push(result);
                }
                6..11 => {
                    let (action, words) = self.access("load");
                    let results = Vec::from_iter((0..words).map(|_| self.name()));
                    self.text += &format!("{} <- {action}\n", results.join(" "));
                    self.values.extend(results);
                }
                12 => self.text += "fence\n",
                13 => {
                    let condition = self.value();
                    self.text += &format!("if (ugt {condition} 1) {{\n");
                    self.block(depth + 1);
                    self.text += "}\n";
                }
                _ => self.cycle(depth),
            }
        }
        self.values.truncate(outer);
    }

    fn cycle(&mut self, depth: usize) {
        let (counter, bound) = (self.name(), self.value());
        self.text += &format!("loop {counter} = 0 {{\nexit (eq {counter} (and {bound} 3))\n");
        if self.random.bool() {
            self.values.push(counter.clone());
        }
        self.block(depth + 1);
        self.text += &format!("next (add {counter} 1)\n}}\n");
    }
}

#[test]
fn the_passes_keep_what_memory_ends_with() {
    let mut changed = 0;
    for seed in 0..2000 {
        let family = [Family::R600, Family::Si][seed as usize % 2];
        let forward = [Forward::Everywhere, Forward::OutsideBuffers][seed as usize / 2 % 2];
        let values = ["0", "1", "2", "3", "CB0[0].y"].map(String::from).to_vec();
        let random = fastrand::Rng::with_seed(seed);
        let mut writer = Writer {
            random,
            family,
            text: "function f\n".into(),
            values,
            names: 0,
        };
        writer.block(0);
        let before: Function = writer.text.parse().unwrap();
        let passes = Passes {
            forward,
            ..Passes::ALL
        };
        let after = passes
            .run(before.clone(), family)
            .unwrap_or_else(|error| panic!("{error}\n{before}"));
        let memory = |function: &Function| {
            let mut world = World::new(seed, 1, Fill::Small);
            interpret(function, &mut world).unwrap();
            [Space::Local, Space::Global]
                .map(|space| Vec::from_iter((0..12).map(|n| world.read(space, 4 * n, 4))))
        };
        assert_eq!(memory(&after), memory(&before), "{before}\n{after}");
        changed += usize::from(after.to_string() != before.to_string());
    }
    assert!(changed > 1000, "only {changed} programs changed");
}
