//! Samples, fetches, queries and derivatives, with their operands where the R600 family wants them.

use super::math::{Word, terms};
use super::module::{Id, Inst};
use super::reader::{Reader, Value};
use super::types::{Kind, Ty};
use super::{Result, damaged, unsupported};
use radsat_convention::mesa::first_texture;
use radsat_convention::mesa::r600::{CUBE_COUNTS, DRIVER_BUFFER, FIRST_IMAGE};
use radsat_ir::effect::{Action, Level, Texture, TextureOp};
use radsat_ir::interface::{Dimension, Scalar, Shape};
use radsat_ir::read::ReadError;
use radsat_ir::{Prim, Term};
use rspirv::spirv::{ImageOperands, Op};

#[derive(Clone, Copy)]
pub struct Source {
    pub shape: Shape,
    pub resource: u8,
    pub sampler: u8,
}

impl Source {
    /// The coordinates of a point within one layer.
    pub fn axes(self) -> usize {
        match self.shape.dimension {
            Dimension::One | Dimension::Buffer => 1,
            Dimension::Two | Dimension::Rectangle => 2,
            Dimension::Three | Dimension::Cube => 3,
        }
    }

    pub fn is_cube(self) -> bool {
        self.shape.dimension == Dimension::Cube
    }

    /// The third coordinate chooses a layer or a face.
    pub fn is_layered(self) -> bool {
        self.shape.arrayed || self.is_cube()
    }

    fn instruction(self, op: TextureOp) -> Texture {
        let scaled = self.shape.dimension != Dimension::Rectangle;
        let normalized = [scaled, scaled, !self.is_layered(), true];
        Texture {
            op,
            resource: self.resource,
            sampler: self.sampler,
            offsets: [0; 3],
            normalized,
        }
    }
}

/// An instruction that uses no sampler.
fn query(op: TextureOp, resource: u8) -> Texture {
    Texture {
        op,
        resource,
        sampler: 0,
        offsets: [0; 3],
        normalized: [true; 4],
    }
}

/// The optional operands of an image instruction.
#[derive(Default)]
pub struct Extras {
    pub bias: Option<Id>,
    pub level: Option<Id>,
    pub gradients: Option<[Id; 2]>,
    pub offset: Option<Id>,
    /// One for each gathered texel.
    pub offsets: Option<Id>,
    pub sample: Option<Id>,
}

impl Extras {
    pub fn new(inst: &Inst, at: usize) -> Result<Extras> {
        let mut extras = Extras::default();
        let mut places = at + 1..;
        let mut next = || inst.arg(places.next().unwrap_or(0));
        for flag in ImageOperands::from_bits_retain(inst.args.get(at).copied().unwrap_or(0)) {
            match flag {
                ImageOperands::BIAS => extras.bias = Some(next()?),
                ImageOperands::LOD => extras.level = Some(next()?),
                ImageOperands::GRAD => extras.gradients = Some([next()?, next()?]),
                ImageOperands::CONST_OFFSET | ImageOperands::OFFSET => {
                    extras.offset = Some(next()?)
                }
                ImageOperands::CONST_OFFSETS => extras.offsets = Some(next()?),
                ImageOperands::SAMPLE => extras.sample = Some(next()?),
                ImageOperands::SIGN_EXTEND
                | ImageOperands::ZERO_EXTEND
                | ImageOperands::NONTEMPORAL => {}
                _ => return Err(unsupported(format!("the image operand {flag:?}"))),
            }
        }
        Ok(extras)
    }
}

/// A constant offset in the instruction's half texels, if it fits.
fn half_texels(offset: &[Word]) -> Option<[i8; 3]> {
    let mut halves = [0; 3];
    for (half, word) in halves.iter_mut().zip(offset) {
        *half = Some(word.as_const()?.cast_signed()).filter(|texels| (-8..8).contains(texels))?
            as i8
            * 2;
    }
    Some(halves)
}

/// How a direction's gradient moves the point on its cube face.
fn face_gradient<'a>(direction: &[Word<'a>], [x, y, z]: [Word<'a>; 3]) -> [Word<'a>; 2] {
    let cube = |prim| direction[0].with2(prim, direction[1], direction[2]);
    let (face, major) = (cube(Prim::CubeFace), cube(Prim::CubeMajor));
    let by_face = |[on_x, on_y, on_z]: [Word<'a>; 3]| {
        face.with(Prim::FGe, 4.0)
            .select_float(on_z, face.with(Prim::FGe, 2.0).select_float(on_y, on_x))
    };
    let signed = |word: Word<'a>| major.is_negative().select_float(-word, word);
    let (s, t) = (
        by_face([-signed(z), x, signed(x)]),
        by_face([-y, signed(z), -y]),
    );
    let growth = by_face([x, y, z]) * 2.0 / major;
    [(s, Prim::CubeS), (t, Prim::CubeT)]
        .map(|(moved, prim)| (moved - cube(prim) * growth) * (1.0 / major.abs()))
}

/// Both families gather integers as if they filtered by the nearest texel, which is half a texel too far.
///
/// On a cube no move puts that right, as the footprint may cross to another face.
pub fn centre_footprint<'a>(
    source: Source,
    point: &mut [Word<'a>],
    size: impl FnOnce() -> Result<Vec<Word<'a>>>,
) -> Result<()> {
    let steps = match source.shape.dimension {
        Dimension::Rectangle => vec![point[0].math.word(0.5); 2],
        Dimension::Two => size()?
            .iter()
            .map(|size| 0.5 / size.map(Prim::SToF))
            .collect(),
        _ => return Err(unsupported("a gather of integers from a cube")),
    };
    point
        .iter_mut()
        .zip(steps)
        .take(2)
        .for_each(|(word, step)| *word = *word - step);
    Ok(())
}

impl Reader<'_> {
    /// The number in a word of an image or sampler.
    pub fn handle(&self, value: &Value, word: usize) -> Result<u8> {
        let number = value
            .words
            .get(word)
            .and_then(|&term| self.builder.borrow().as_const(term));
        let number = number
            .and_then(|number| u8::try_from(number).ok())
            .filter(|&number| number < 64);
        number.ok_or_else(|| unsupported("a texture or image that is chosen at run time"))
    }

    fn source(&self, id: Id) -> Result<Source> {
        let value = self.value(id)?;
        let number = self.handle(&value, 0)?;
        let combined = self
            .interface
            .samplers
            .iter()
            .find(|entry| entry.resource == Some(number));
        let (shape, resource, sampler) = match value.ty.kind {
            Kind::SampledImage(shape) => (shape, number, self.handle(&value, 1)?),
            Kind::Image {
                shape,
                storage: true,
            } => (shape, FIRST_IMAGE + number, 0),
            Kind::Image { shape, .. } => (
                shape,
                number,
                combined.and_then(|entry| entry.sampler).unwrap_or(0),
            ),
            _ => return Err(damaged("an image is expected")),
        };
        if shape.dimension == Dimension::Buffer {
            return Err(unsupported("a buffer texture"));
        }
        if shape.dimension == Dimension::Cube && shape.arrayed {
            self.require(self.options.features.gather, "SampledCubeArray capability")?;
        }
        Ok(Source {
            shape,
            resource,
            sampler,
        })
    }

    fn fetch(&self, texture: Texture, operands: &[Word]) -> Result<Vec<Word<'_>>> {
        let results = self.effect(
            Action::Texture(texture),
            &terms(operands.iter().copied()),
            4,
        )?;
        Ok(results
            .into_iter()
            .map(|term| self.math().word(term))
            .collect())
    }

    fn padded<'a>(&'a self, words: &[Word<'a>]) -> [Word<'a>; 4] {
        [0, 1, 2, 3].map(|n| words.get(n).copied().unwrap_or_else(|| self.math().undef()))
    }

    pub fn texture(&self, inst: &Inst, ty: &Ty) -> Result<Vec<Term>> {
        match inst.op {
            Op::SampledImage => {
                return Ok([self.terms(inst.arg(0)?)?, self.terms(inst.arg(1)?)?].concat());
            }
            Op::Image => return Ok(self.terms(inst.arg(0)?)?.into_iter().take(1).collect()),
            _ => {}
        }
        if self.si.is_some() {
            return Ok(terms(
                self.image_instruction(inst, ty)?
                    .into_iter()
                    .take(ty.size()?),
            ));
        }
        let (source, zero) = (self.source(inst.arg(0)?)?, self.math().word(0));
        let words = match inst.op {
            Op::ImageFetch => self.texel_fetch(inst, source)?,
            Op::ImageGather | Op::ImageDrefGather => self.gather(inst, source, ty)?,
            Op::ImageQuerySize => self.size(source, zero)?,
            Op::ImageQuerySizeLod => self.size(source, self.scalar(inst.arg(1)?)?)?,
            Op::ImageQueryLevels => {
                vec![self.fetch(query(TextureOp::Size, source.resource), &[zero; 4])?[3]]
            }
            Op::ImageQuerySamples => {
                vec![self.fetch(query(TextureOp::Samples, source.resource), &[zero; 4])?[3]]
            }
            Op::ImageQueryLod => {
                let source = Source {
                    shape: Shape {
                        arrayed: false,
                        ..source.shape
                    },
                    ..source
                };
                self.level_of_detail(
                    source,
                    self.coordinates(source, &self.words(inst.arg(1)?)?)?,
                )?
            }
            Op::ImageQueryFormat | Op::ImageQueryOrder => {
                return Err(unsupported(format!("Op{:?}", inst.op)));
            }
            _ => self.sample(inst, source)?,
        };
        Ok(terms(words.into_iter().take(ty.size()?)))
    }

    fn size(&self, source: Source, level: Word) -> Result<Vec<Word<'_>>> {
        let mut size = self.fetch(query(TextureOp::Size, source.resource), &[level; 4])?;
        if source.is_cube() && source.shape.arrayed {
            if source.resource >= FIRST_IMAGE {
                return Err(unsupported(
                    "the size of a storage image that is an array of cubes",
                ));
            }
            let offset = CUBE_COUNTS
                + 4 * u32::from(
                    source
                        .resource
                        .saturating_sub(first_texture(self.shader.loader)),
                );
            size[2] = self
                .math()
                .word(self.uniform(DRIVER_BUFFER, self.math().word(0), offset)?);
        }
        Ok(size)
    }

    /// The level that is used, and the one that is computed before clamping.
    fn level_of_detail(&self, source: Source, place: [Word; 4]) -> Result<Vec<Word<'_>>> {
        self.require(self.options.features.gather, "query of the level of detail")?;
        // The sampler's bias, limits and filter decide the level.
        let levels = self.fetch(
            Texture {
                sampler: source.sampler,
                ..query(TextureOp::Lod, source.resource)
            },
            &place,
        )?;
        Ok(vec![levels[1], levels[0]])
    }

    /// The first three operands of a sample.
    pub fn coordinates<'a>(&'a self, source: Source, given: &[Word<'a>]) -> Result<[Word<'a>; 4]> {
        let axes = source.axes();
        if given.len() < axes + usize::from(source.shape.arrayed) {
            return Err(damaged("a sample has too few coordinates"));
        }
        let mut place = self.padded(&given[..axes]);
        let layer = source
            .shape
            .arrayed
            .then(|| given[axes].map(Prim::RoundEven));
        if source.is_cube() {
            let cube = |prim| given[0].with2(prim, given[1], given[2]);
            let (scale, face) = (1.0 / cube(Prim::CubeMajor).abs(), cube(Prim::CubeFace));
            place[0] = cube(Prim::CubeS) * scale + 1.5;
            place[1] = cube(Prim::CubeT) * scale + 1.5;
            place[2] = layer.map_or(face, |layer| layer.with(Prim::FMax, 0.0) * 8.0 + face);
        } else if let Some(layer) = layer {
            place[2] = layer;
        } else if axes == 1 {
            place[1] = self.math().word(0);
        }
        Ok(place)
    }

    /// A sample's optional operands, and its coordinates and reference value after any projection.
    pub fn sample_operands(
        &self,
        inst: &Inst,
        source: Source,
    ) -> Result<(Extras, Vec<Word<'_>>, Option<Word<'_>>)> {
        // The eight opcodes count up through explicit level, comparison and projection.
        let form = inst.op as u32 - Op::ImageSampleImplicitLod as u32;
        let (compare, projects) = (form & 2 != 0, form & 4 != 0);
        let extras = Extras::new(inst, 2 + usize::from(compare))?;
        let mut given = self.words(inst.arg(1)?)?;
        let mut reference = compare.then(|| self.scalar(inst.arg(2)?)).transpose()?;
        if projects {
            let divisor = *given
                .get(source.axes())
                .ok_or_else(|| damaged("a projection has no divisor"))?;
            given
                .iter_mut()
                .chain(&mut reference)
                .for_each(|word| *word = *word / divisor);
        }
        Ok((extras, given, reference))
    }

    fn sample(&self, inst: &Inst, source: Source) -> Result<Vec<Word<'_>>> {
        let (extras, given, reference) = self.sample_operands(inst, source)?;
        let (mut operands, compare) = (
            self.coordinates(source, &given)?.to_vec(),
            reference.is_some(),
        );
        let level = self.add_level(source, &extras, &given, compare, &mut operands)?;
        if let Some(reference) = reference {
            operands[if matches!(level, Level::Explicit | Level::Bias) {
                2
            } else {
                3
            }] = reference;
        }
        let mut texture = source.instruction(TextureOp::Sample { level, compare });
        if let Some(offset) = extras.offset {
            let offsets = half_texels(&self.words(offset)?);
            texture.offsets = offsets
                .ok_or_else(|| ReadError::new("a texel offset must be a constant from -8 to 7"))?;
        }
        self.fetch(texture, &operands)
    }

    /// Puts whatever decides the level of detail among a sample's operands.
    fn add_level<'a>(
        &'a self,
        source: Source,
        extras: &Extras,
        point: &[Word<'a>],
        compare: bool,
        operands: &mut Vec<Word<'a>>,
    ) -> Result<Level> {
        let (kind, amount) = match (extras.gradients, extras.level, extras.bias) {
            (Some(gradients), ..) => {
                for id in gradients {
                    let mut gradient = self.gradient(source, point, id)?;
                    gradient.extend(source.is_cube().then(|| self.math().word(0)));
                    operands.extend(self.padded(&gradient));
                }
                return Ok(Level::Gradient);
            }
            (_, Some(level), _) => (Level::Explicit, self.scalar(level)?),
            (.., Some(bias)) => (Level::Bias, self.scalar(bias)?),
            _ => {
                return self
                    .require_pixel("an implicit level of detail")
                    .and(Ok(Level::Implicit));
            }
        };
        if !(compare && source.is_layered()) {
            operands[3] = amount;
            return Ok(kind);
        }
        // The layer and the reference leave no operand for the level, so gradients of that size stand for it.
        let level = match kind {
            Level::Explicit if amount.as_const() == Some(0) => return Ok(Level::Zero),
            Level::Explicit => amount,
            _ => self.level_of_detail(source, self.padded(operands))?[1] + amount,
        };
        let size = self.size(source, self.math().word(0))?;
        let step = |axis: usize| {
            level.map(Prim::Exp2) / size[if source.is_cube() { 0 } else { axis }].map(Prim::SToF)
        };
        // A cube's face spans half as much in the hardware's coordinates as in the direction's.
        let scaled = |axis| {
            if source.is_cube() {
                step(axis) * 0.5
            } else {
                step(axis)
            }
        };
        let gradient: Vec<_> = (0..source.axes()).map(scaled).collect();
        operands.extend([self.padded(&gradient); 2].as_flattened());
        Ok(Level::Gradient)
    }

    /// A gradient at a point, in the coordinates that the hardware samples by.
    pub fn gradient<'a>(
        &'a self,
        source: Source,
        point: &[Word<'a>],
        id: Id,
    ) -> Result<Vec<Word<'a>>> {
        match self.words(id)? {
            words if words.len() != source.axes() => {
                Err(damaged("a gradient does not fit its texture"))
            }
            words if source.is_cube() => {
                Ok(face_gradient(point, [words[0], words[1], words[2]]).into())
            }
            words => Ok(words),
        }
    }

    fn texel_fetch(&self, inst: &Inst, source: Source) -> Result<Vec<Word<'_>>> {
        if source.shape.multisampled {
            return Err(unsupported("a fetch from a multisampled texture"));
        }
        let (extras, mut given) = (Extras::new(inst, 2)?, self.words(inst.arg(1)?)?);
        if let Some(offset) = extras.offset {
            given
                .iter_mut()
                .zip(self.words(offset)?)
                .for_each(|(word, step)| *word = word.with(Prim::Add, step));
        }
        let mut place = self.padded(&given);
        if source.axes() == 1 && source.shape.arrayed {
            place.swap(1, 2);
        }
        place[3] = extras
            .level
            .map_or(Ok(self.math().word(0)), |level| self.scalar(level))?;
        self.fetch(source.instruction(TextureOp::Load), &place)
    }

    fn gather(&self, inst: &Inst, source: Source, ty: &Ty) -> Result<Vec<Word<'_>>> {
        self.require(self.options.features.gather, "texture gather")?;
        let (extras, compare) = (Extras::new(inst, 3)?, inst.op == Op::ImageDrefGather);
        let mut place = self.coordinates(source, &self.words(inst.arg(1)?)?)?;
        if !ty.is_made_of(Scalar::Float) {
            centre_footprint(source, &mut place, || {
                self.size(source, self.math().word(0))
            })?;
        }
        let component = if compare {
            0
        } else {
            self.constant(inst.arg(2)?)? as u8 % 4
        };
        if compare {
            place[3] = self.scalar(inst.arg(2)?)?;
        }
        let gather = |offset: &[Word]| {
            let constant = half_texels(offset);
            let op = TextureOp::Gather {
                component,
                compare,
                offset: constant.is_none(),
            };
            let texture = Texture {
                offsets: constant.unwrap_or_default(),
                ..source.instruction(op)
            };
            let moves = (0..4).map(|n| {
                self.math()
                    .word(offset.get(n).unwrap_or(&self.math().undef()).term)
            });
            let operands: Vec<_> = place
                .into_iter()
                .chain(moves.filter(|_| constant.is_none()))
                .collect();
            let mut texels = self.fetch(texture, &operands)?;
            if self.options.features.gather_is_rotated {
                texels[..3].rotate_left(1);
            }
            Ok(texels)
        };
        let Some(offsets) = extras.offsets else {
            return gather(
                &extras
                    .offset
                    .map_or(Ok(Vec::new()), |offset| self.words(offset))?,
            );
        };
        // The last texel of a gather is the one at its offset.
        let offsets: Vec<_> = self
            .terms(offsets)?
            .into_iter()
            .map(|term| self.math().word(term))
            .collect();
        offsets
            .chunks(2)
            .map(|offset| Ok(gather(offset)?[3]))
            .collect()
    }

    pub fn derivative(&self, inst: &Inst) -> Result<Vec<Term>> {
        self.require_pixel("a derivative")?;
        let words = self.words(inst.arg(0)?)?;
        let fine = matches!(inst.op, Op::DPdxFine | Op::DPdyFine | Op::FwidthFine);
        self.require(
            !fine || self.options.features.interpolates,
            "fine derivatives",
        )?;
        let slope = |is_down: bool| {
            let op = if is_down {
                TextureOp::DerivativeY { fine }
            } else {
                TextureOp::DerivativeX { fine }
            };
            match self.si {
                Some(_) => Ok(words
                    .iter()
                    .map(|&word| self.slope(word, is_down, fine))
                    .collect()),
                None => self.fetch(
                    query(op, first_texture(self.shader.loader)),
                    &self.padded(&words),
                ),
            }
        };
        let (across, down) = (false, true);
        let slopes = match inst.op {
            Op::DPdx | Op::DPdxFine | Op::DPdxCoarse => slope(across)?,
            Op::DPdy | Op::DPdyFine | Op::DPdyCoarse => slope(down)?,
            _ => slope(across)?
                .into_iter()
                .zip(slope(down)?)
                .map(|(x, y)| x.abs() + y.abs())
                .collect(),
        };
        Ok(terms(slopes.into_iter().take(words.len())))
    }
}
