//! Has `lli` say what random programs compute. Many go to one process, since starting it costs more than running them.
//!
//! All that a run reads and writes is one image of memory: a header, and then a record for each lane. The host reads the
//! image from its standard input, runs the lanes in turn, and writes it out again. On the GPU a kernel finds the same
//! image in global memory, and a shader gets its lane's arguments in registers.

use super::{Entry, GLUE, HOST, Type, memory};
use crate::random::round::{Draw, Expected, LANES, Place, Round, set_words};
use fastrand::Rng;
use itertools::{Itertools, iproduct};
use radsat_ir::Input;
use radsat_ir::effect::{ExportKind, Space};
use radsat_ir::read::Family;
use radsat_ir::world::{Fill, World};
use std::io::{self, Seek, Write};
use std::process::Command;

/// The bytes of integers, and then of floats, that the header's table and each record begin with.
pub const SECTION: u32 = 32;
pub const RECORD: u32 = 128;
/// How far `%q` is past `%p`.
pub const OVERLAP: u32 = 16;
/// In the header: the word that all lanes add to, and a byte for each lane that was killed or failed a check.
const TOTAL: u32 = 64;
const KILLED: u32 = 96;
const UNJUDGED: u32 = 112;
/// In a record: the results, and the arguments `%m`, `%n`, `%x` and `%y`.
const RESULTS: u32 = 64;
const ARGUMENTS: u32 = 112;
const IMAGE: usize = RECORD as usize * (1 + LANES);
const ROUNDS: usize = 3;
/// Where the GPU has the image, and where in its constant buffer a kernel's arguments start.
const BASE: u32 = 0x1_0000;
const FIRST_ARGUMENT: u64 = 36;

/// Where targets may differ, by the classes of `llvm.is.fpclass` that fail each check. GPUs flush denormals, the bits of
/// a NaN are open, and `minnum` may order two zeros either way.
pub const CHECKS: [(&str, u32); 3] = [("normal", 0x90), ("number", 0x3), ("ordered", 0x20)];

/// A program to run, and the seed of its inputs.
pub struct Job<'t> {
    pub text: &'t str,
    pub family: Family,
    pub seed: u64,
}

#[derive(Clone)]
struct Image(Vec<u32>);

impl Image {
    /// `%n` and `%y` are the same in all lanes.
    fn draw(draw: &mut Draw) -> Image {
        let half = |draw: &mut Draw| draw.half().to_bits();
        let section = SECTION as usize / 4;
        let (n, y) = (draw.integer(), half(draw));
        let mut words = [
            draw.words(section, Draw::integer),
            draw.words(section, half),
            vec![0; 2 * section],
        ]
        .concat();
        for _ in 0..LANES {
            words.extend(draw.words(section, Draw::integer));
            words.extend(draw.words(section, |draw| draw.float().to_bits()));
            words.extend([0; (ARGUMENTS - RESULTS) as usize / 4]);
            words.extend(if draw.0.u8(..4) == 0 {
                [n, n, y, y]
            } else {
                [draw.integer(), n, half(draw), y]
            });
        }
        Image(words)
    }

    fn word(&self, offset: u32) -> u32 {
        self.0[offset as usize / 4]
    }

    fn flag(&self, flags: u32, lane: usize) -> bool {
        self.word(flags + lane as u32).to_le_bytes()[lane % 4] != 0
    }

    fn arguments(&self, lane: usize) -> [u32; 4] {
        [0, 4, 8, 12].map(|offset| self.word(record(lane) + ARGUMENTS + offset))
    }

    fn world(&self, entry: Entry, family: Family) -> World {
        let mut world = World::new(0, lanes(entry), Fill::Small);
        set_words(&mut world, Space::Global, BASE.into(), &self.0);
        let pointer = |offset| {
            if family == Family::Si {
                vec![BASE + offset, 0]
            } else {
                vec![BASE + offset]
            }
        };
        let arguments = POINTERS
            .into_iter()
            .flat_map(pointer)
            .chain(self.arguments(0));
        set_words(
            &mut world,
            Space::Constant(0),
            FIRST_ARGUMENT,
            &arguments.collect_vec(),
        );
        let register = |index, channel| Input::Register { index, channel };
        let places = match family {
            Family::R600 => [
                register(0, 0),
                register(0, 1),
                register(1, 0),
                register(1, 1),
            ],
            Family::Si => [
                Input::Vector(0),
                Input::Scalar(0),
                Input::Vector(1),
                Input::Scalar(1),
            ],
        };
        for lane in 0..world.lanes {
            let words = if entry.is_kernel() {
                &[lane as u32][..]
            } else {
                &self.arguments(lane)
            };
            places
                .iter()
                .zip(words)
                .for_each(|(&place, &word)| world.set_input(lane, place, word));
        }
        world
    }

    /// What a finished image says of one lane.
    fn expected(&self, entry: Entry, family: Family, lane: usize) -> Vec<(Place, Expected)> {
        if entry.is_kernel() {
            return (record(lane)..record(lane + 1))
                .step_by(4)
                .map(|offset| self.in_memory(offset))
                .collect();
        }
        let is_killed = self.flag(KILLED, lane);
        let kind = if entry == Entry::Pixel {
            ExportKind::Pixel
        } else {
            ExportKind::Parameter
        };
        let result = |channel: usize| {
            let place = match family {
                Family::R600 => Place::Export {
                    lane,
                    kind,
                    channel,
                },
                Family::Si => Place::Returned {
                    lane,
                    word: channel,
                },
            };
            (
                place,
                Expected::Bits(self.word(record(lane) + RESULTS + 4 * channel as u32)),
            )
        };
        let results = (0..4).filter(|_| !is_killed).map(result);
        results
            .chain([(Place::Killed { lane }, Expected::Bits(is_killed.into()))])
            .collect()
    }

    fn in_memory(&self, offset: u32) -> (Place, Expected) {
        (
            Place::Memory {
                space: Space::Global,
                address: (BASE + offset).into(),
            },
            Expected::Bits(self.word(offset)),
        )
    }
}

/// `%p`, `%q`, `%out`, `%total` and `%table`.
const POINTERS: [u32; 5] = [RECORD, RECORD + OVERLAP, RECORD + RESULTS, TOTAL, 0];

fn record(lane: usize) -> u32 {
    RECORD * (1 + lane as u32)
}

fn lanes(entry: Entry) -> usize {
    if entry == Entry::UniformKernel {
        1
    } else {
        LANES
    }
}

/// The host has one address space and one calling convention.
fn for_host(text: &str) -> String {
    let spaces = [1, 3, 4, 5]
        .into_iter()
        .flat_map(|n| [format!(", addrspace({n})"), format!(" addrspace({n})")]);
    let others = [
        HOST,
        "amdgpu_kernel ",
        " #0",
        "syncscope(\"agent\") ",
        "syncscope(\"workgroup\") ",
    ]
    .map(String::from);
    spaces
        .chain(others)
        .fold(text.into(), |text: String, unwanted| {
            text.replace(&unwanted, "")
        })
}

fn at(offset: u32) -> String {
    format!("ptr getelementptr (i8, ptr @image, i32 {offset})")
}

/// What every program may call, and `@round`, which runs one on the next image.
fn runtime() -> String {
    let check = |((name, classes), lanes): ((&str, u32), u32)| {
        let ty = Type {
            lanes,
            ..Type::FLOAT
        };
        let (suffix, flags) = (ty.suffix(), ty.of(Type::BOOL.element));
        format!(
            "define void @{name}.{suffix}({ty} %x) {{
               %each = call {flags} @llvm.is.fpclass.{suffix}({ty} %x, i32 {classes})
               %bits = bitcast {flags} %each to i{lanes}
               %fails = icmp ne i{lanes} %bits, 0
               call void @flag({}, i1 %fails)
               ret void
             }}\n",
            at(UNJUDGED)
        )
    };
    let checks = iproduct!(CHECKS, 1..=4).map(check).join("");
    let globals = memory::GLOBALS
        .map(|(name, definition)| format!("{name} = {}\n", for_host(definition)))
        .concat();
    let killed = at(KILLED);
    format!(
        "{checks}{globals}{}",
        include_str!("host.ll")
            .replace("IMAGE", &IMAGE.to_string())
            .replace("ptr KILLED", &killed)
    )
}

/// A program's function as `@f.N`, and `@lane.N`, which calls it for the lane at hand.
fn definitions(n: usize, text: &str) -> String {
    let function =
        for_host(text.split(GLUE).next().unwrap_or_default()).replace("@f(", &format!("@f.{n}("));
    let is_kernel = Entry::of(text).is_kernel();
    let arguments = "i32 %m, i32 %n, float %x, float %y";
    let call = match is_kernel {
        true => format!(
            "call void @f.{n}({}, {arguments})",
            POINTERS.map(at).join(", ")
        ),
        false => format!(
            "%result = call <4 x i32> @f.{n}({arguments})\nstore <4 x i32> %result, ptr %results"
        ),
    };
    let argument = |(k, declared): (u32, &str)| {
        let (ty, name) = declared.split_once(' ').unwrap_or_default();
        format!(
            "{name}.at = getelementptr i8, ptr %record, i32 {}\n{name} = load {ty}, ptr {name}.at\n",
            ARGUMENTS + 4 * k
        )
    };
    format!(
        "{function}define void @lane.{n}(i32 %lane) {{
           %record = getelementptr [{RECORD} x i8], {}, i32 {}
           %results = getelementptr i8, ptr %record, i32 {RESULTS}
           {}{call}
           ret void
         }}\n",
        at(RECORD),
        if is_kernel { "0" } else { "%lane" },
        (0..).zip(arguments.split(", ")).map(argument).join("")
    )
}

fn run(jobs: &[Job], images: &[Image]) -> io::Result<Vec<Image>> {
    let mut module = tempfile::NamedTempFile::new()?;
    let call = |(n, job): (usize, &Job)| {
        format!(
            "call void @round(ptr @lane.{n}, i32 {})\n",
            lanes(Entry::of(job.text))
        )
        .repeat(ROUNDS)
    };
    let functions = jobs
        .iter()
        .enumerate()
        .map(|(n, job)| definitions(n, job.text))
        .join("");
    let calls = jobs.iter().enumerate().map(call).join("");
    write!(
        module,
        "{}{functions}define i32 @main() {{\n{calls}ret i32 0\n}}\n",
        runtime()
    )?;
    let mut input = tempfile::tempfile()?;
    input.write_all(
        &images
            .iter()
            .flat_map(|image| &image.0)
            .flat_map(|word| word.to_le_bytes())
            .collect_vec(),
    )?;
    input.rewind()?;
    let output = Command::new("lli-22")
        .arg("-O0")
        .arg(module.path())
        .stdin(input)
        .output()?;
    if !output.status.success() || output.stdout.len() != IMAGE * images.len() {
        return Err(io::Error::other(format!(
            "lli failed: {}",
            String::from_utf8_lossy(&output.stderr)
        )));
    }
    let words = |bytes: &[u8]| {
        bytes
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(u32::from_le_bytes)
            .collect()
    };
    Ok(output.stdout.chunks(IMAGE).map(words).map(Image).collect())
}

fn round(job: &Job, before: &Image, after: &Image) -> Round {
    let (entry, family) = (Entry::of(job.text), job.family);
    let judged = (0..lanes(entry))
        .filter(|&lane| !after.flag(UNJUDGED, lane))
        .collect_vec();
    let mut expected = judged
        .iter()
        .flat_map(|&lane| after.expected(entry, family, lane))
        .collect_vec();
    if entry.is_kernel() && judged.len() == lanes(entry) {
        expected.push(after.in_memory(TOTAL));
    }
    let rows = before.0.chunks(RECORD as usize / 4).take(1 + lanes(entry));
    let inputs = rows.map(|words| format!("{words:x?}")).join("\n");
    let image = before.clone();
    let world = Box::new(move |_: &_, _: Option<&_>| image.world(entry, family));
    Round {
        world,
        inputs,
        expected,
        lanes: lanes(entry),
        judged_lanes: judged.len(),
    }
}

/// For each program, sets of inputs with their right results.
///
/// # Errors
///
/// [`io::ErrorKind::NotFound`] if `lli-22` is not installed.
pub fn rounds(jobs: &[Job]) -> io::Result<Vec<Vec<Round>>> {
    let images = |job: &Job| {
        let mut draw = Draw(Rng::with_seed(job.seed));
        [(); ROUNDS].map(|()| Image::draw(&mut draw))
    };
    let before = jobs.iter().flat_map(images).collect_vec();
    let after = run(jobs, &before)?;
    let mut pairs = before.iter().zip(&after);
    let rounds = |job| {
        pairs
            .by_ref()
            .take(ROUNDS)
            .map(|(before, after)| round(job, before, after))
            .collect()
    };
    Ok(jobs.iter().map(rounds).collect())
}
