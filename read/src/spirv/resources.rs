//! Gives the module's variables their places. Resources that the entry point mentions are numbered in the order of
//! their declarations, each kind from its own start.

use super::module::{Id, Inst};
use super::pointer::{Pointer, Root, pointee};
use super::reader::{Reader, Value};
use super::types::{Kind, Layout, Ty};
use super::{Result, damaged, limit, unsupported};
use radsat_convention::mesa::r600::MAX_STORAGE;
use radsat_convention::mesa::{
    self, MAX_TEXTURES, MAX_UNIFORM_BLOCKS, MAX_UNIFORM_BYTES, radeonsi,
};
use radsat_ir::effect::Space;
use radsat_ir::interface::{Block, Descriptor, Image, Member, Sampler};
use radsat_ir::program::Stage;
use rspirv::spirv::{Decoration, Op, StorageClass};

impl Reader<'_> {
    pub fn declare_variables(&mut self, entry: Id) -> Result<()> {
        let module = self.module;
        let uses = module.uses(entry)?;
        let is_initialised_output =
            |inst: &Inst| inst.args.len() > 1 && inst.args[0] == StorageClass::Output as u32;
        let variables = module.globals.iter().filter(|inst| inst.op == Op::Variable);
        let mut used: Vec<_> = variables
            .filter(|i| uses.contains_key(&i.id) || is_initialised_output(i))
            .collect();
        // Storage buffers take the numbers after the images.
        // On Southern Islands the inputs' registers follow those of the resources.
        let is_in = |inst: &Inst, class: StorageClass| inst.args.first() == Some(&(class as u32));
        used.sort_by_key(|inst| {
            (
                !is_in(inst, StorageClass::UniformConstant),
                self.si.is_some() && is_in(inst, StorageClass::Input),
            )
        });
        for &input in used.iter().filter(|inst| is_in(inst, StorageClass::Input)) {
            // An input that cannot be read is refused below, with its line.
            self.runs_per_sample |= self.is_per_sample(input).unwrap_or(false);
        }
        for inst in used {
            let first_use = uses.get(&inst.id).copied().unwrap_or(inst);
            let value = self
                .global_variable(inst)
                .map_err(|error| module.locate(first_use, error))?;
            self.globals.insert(inst.id, Ok(value));
        }
        Ok(())
    }

    fn global_variable(&mut self, inst: &Inst) -> Result<Value> {
        let ty = self.ty(inst.ty)?;
        let target = pointee(&ty)?;
        let is_buffer_block = self
            .module
            .has((target.innermost().id, None), Decoration::BufferBlock);
        let class = StorageClass::from_u32(inst.arg(0)?)
            .ok_or_else(|| damaged("a storage class is unknown"))?;
        let pointer = match class {
            StorageClass::Private => return self.private_variable(inst),
            StorageClass::Input => return self.input_variable(inst),
            StorageClass::Output => return self.output_variable(inst),
            StorageClass::UniformConstant => {
                let numbers = self.handles(inst.id, self.module.name((inst.id, None)), &target)?;
                let words: Vec<_> = numbers
                    .into_iter()
                    .map(|n| self.math().word(u32::from(n)).term)
                    .collect();
                return Ok(self.variable(ty, &words)?.0);
            }
            StorageClass::Workgroup => self.shared(inst, target)?,
            StorageClass::Uniform if is_buffer_block => {
                self.blocks(inst.id, target, StorageClass::StorageBuffer)?
            }
            StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::PushConstant => {
                self.blocks(inst.id, target, class)?
            }
            _ => return Err(unsupported(format!("the storage class {class:?}"))),
        };
        Ok(Value {
            ty,
            words: Vec::new(),
            pointer: Some(pointer),
        })
    }

    fn shared(&mut self, inst: &Inst, target: Ty) -> Result<Pointer> {
        if self.interface.stage != Stage::Compute || inst.args.len() > 1 {
            return Err(unsupported(
                "shared memory that has an initialiser or is outside a compute shader",
            ));
        }
        let offset = self.local_bytes;
        self.local_bytes = offset.saturating_add(target.words.saturating_mul(4));
        limit(
            self.local_bytes as usize,
            self.options.features.local_bytes as usize,
            "bytes of shared memory",
        )?;
        Ok(Pointer {
            offset,
            ..Pointer::new(Root::Memory(Space::Local), target, Layout::default())
        })
    }

    fn descriptor(&self, variable: Id) -> Descriptor {
        let number = |decoration| {
            self.module
                .decoration((variable, None), decoration)
                .unwrap_or(0)
        };
        Descriptor {
            set: number(Decoration::DescriptorSet),
            binding: number(Decoration::Binding),
        }
    }

    fn next_storage(&self, is_image: bool) -> Result<u8> {
        let (images, buffers) = (
            self.interface.images.len(),
            self.interface.storage_buffers.len(),
        );
        match (&self.si, is_image) {
            (Some(_), true) => {
                return limit(images + 1, radeonsi::MAX_IMAGES, "storage images")
                    .and(Ok(images as u8));
            }
            (Some(_), false) => {
                return limit(buffers + 1, radeonsi::MAX_BUFFERS, "storage buffers")
                    .and(Ok(buffers as u8));
            }
            (None, _) => {}
        }
        self.require(
            self.options.features.global_memory,
            "storage buffers or images",
        )?;
        limit(
            images + buffers + 1,
            MAX_STORAGE,
            "storage buffers and images",
        )
        .and(Ok((images + buffers) as u8))
    }

    /// Numbers the textures, samplers and images in a variable, and returns its words.
    fn handles(&mut self, variable: Id, name: String, ty: &Ty) -> Result<Vec<u8>> {
        let descriptor = self.descriptor(variable);
        let (shape, samples) = match ty.kind {
            Kind::Array {
                ref element,
                length: length @ 1..,
                ..
            } => {
                let each =
                    (0..length).map(|n| self.handles(variable, format!("{name}[{n}]"), element));
                return Ok(each.collect::<Result<Vec<_>>>()?.concat());
            }
            Kind::Image {
                shape,
                storage: true,
            } => {
                let image = self.next_storage(true)?;
                self.note_qualifiers(Space::Image(image), variable, ty);
                self.interface.images.push(Image {
                    name,
                    descriptor,
                    shape,
                    image,
                });
                return Ok(vec![image]);
            }
            Kind::Image { shape, .. } => (Some(shape), false),
            Kind::SampledImage(shape) => (Some(shape), true),
            Kind::Sampler => (None, true),
            _ => {
                return Err(unsupported(format!(
                    "the uniform `{name}`, which is outside any block,"
                )));
            }
        };
        let textures = self
            .interface
            .samplers
            .iter()
            .filter_map(|entry| entry.resource)
            .count();
        let samplers = self
            .interface
            .samplers
            .iter()
            .filter_map(|entry| entry.sampler)
            .count();
        limit(
            textures + usize::from(shape.is_some()),
            MAX_TEXTURES,
            "textures",
        )?;
        limit(
            samplers + usize::from(samples),
            mesa::max_samplers(self.interface.loader),
            "samplers",
        )?;
        let resource = shape.map(|_| mesa::first_texture(self.interface.loader) + textures as u8);
        let sampler = samples.then_some(samplers as u8);
        self.interface.samplers.push(Sampler {
            name,
            descriptor,
            shape,
            resource,
            sampler,
        });
        Ok(resource.into_iter().chain(sampler).collect())
    }

    /// A block, or an array of them.
    fn blocks(&mut self, variable: Id, target: Ty, class: StorageClass) -> Result<Pointer> {
        let ty = target.innermost().clone();
        let name = self.module.name((ty.id, None));
        let root = match &target.kind {
            Kind::Struct(_) => Root::Memory(self.block(variable, name, &ty, class)?),
            Kind::Array {
                element,
                length: length @ 1..,
                ..
            } if matches!(element.kind, Kind::Struct(_)) => {
                let each =
                    (0..*length).map(|n| self.block(variable, format!("{name}[{n}]"), &ty, class));
                Root::Buffers(each.collect::<Result<_>>()?)
            }
            _ => {
                return Err(unsupported(
                    "a buffer that is neither a block nor a plain array of blocks",
                ));
            }
        };
        let members = (0..ty.part_count().unwrap_or(0)).map(|member| (ty.id, Some(member)));
        let volatile = members
            .chain([(variable, None)])
            .any(|target| self.module.has(target, Decoration::Volatile));
        Ok(Pointer {
            volatile,
            ..Pointer::new(root, target, Layout::EXPLICIT)
        })
    }

    fn block(&mut self, variable: Id, name: String, ty: &Ty, class: StorageClass) -> Result<Space> {
        let mut members = Vec::new();
        self.members(String::new(), ty, 0, Layout::EXPLICIT, &mut members)?;
        let bytes = members.iter().map(end).max().unwrap_or(0);
        let mut block = Block {
            name,
            descriptor: self.descriptor(variable),
            buffer: 0,
            bytes,
            members,
            initial: None,
            loose_uniforms: Vec::new(),
        };
        if class == StorageClass::StorageBuffer {
            let buffer = self.next_storage(false)?;
            self.note_qualifiers(Space::Storage(buffer), variable, ty);
            self.interface
                .storage_buffers
                .push(Block { buffer, ..block });
            return Ok(Space::Storage(buffer));
        }
        limit(
            bytes as usize,
            MAX_UNIFORM_BYTES as usize,
            "bytes in a uniform block",
        )?;
        block.bytes = bytes.next_multiple_of(16);
        block.loose_uniforms = self.loose_uniforms(ty)?;
        let blocks = &mut self.interface.uniform_blocks;
        let numbered = blocks.iter().filter(|block| block.buffer > 0).count();
        if class == StorageClass::PushConstant {
            limit(blocks.len() - numbered + 1, 1, "block of push constants")?;
        } else {
            limit(numbered + 1, MAX_UNIFORM_BLOCKS, "uniform blocks")?;
            block.buffer = numbered as u8 + 1;
        }
        let space = Space::Constant(block.buffer);
        blocks.push(block);
        Ok(space)
    }

    fn members(
        &self,
        name: String,
        ty: &Ty,
        offset: u32,
        layout: Layout,
        found: &mut Vec<Member>,
    ) -> Result<()> {
        self.spend(16 + name.len())?;
        let (leaf, count, array_stride) = match &ty.kind {
            Kind::Array {
                element, length, ..
            } => (element, *length, ty.elements(layout)?.stride),
            _ => (ty, 1, 0),
        };
        if let Some(data_type) = leaf.data_type() {
            let Layout {
                matrix_stride,
                row_major,
                ..
            } = layout;
            found.push(Member {
                name,
                data_type,
                offset,
                count,
                array_stride,
                matrix_stride,
                row_major,
            });
            return Ok(());
        }
        let parts = ty
            .part_count()
            .ok_or_else(|| damaged("a block holds something that is not data"))?;
        let first = found.len();
        for n in 0..parts.max(1) {
            let name = match ty.kind {
                Kind::Struct(_) if name.is_empty() => self.module.name((ty.id, Some(n))),
                Kind::Struct(_) => format!("{name}.{}", self.module.name((ty.id, Some(n)))),
                _ if parts == 0 => format!("{name}[]"),
                _ => format!("{name}[{n}]"),
            };
            let (part, start, layout) = ty.part(n, layout)?;
            self.members(name, part, offset.saturating_add(start), layout, found)?;
        }
        if parts == 0 {
            let single = found[first..].iter_mut().filter(|member| member.count == 1);
            single.for_each(|member| (member.count, member.array_stride) = (0, array_stride));
        }
        Ok(())
    }
}

/// The offset just past a member, or its start if its length is left open.
fn end(member: &Member) -> u32 {
    let (rows, columns) = (
        u32::from(member.data_type.rows),
        u32::from(member.data_type.columns),
    );
    let (vectors, length) = if member.row_major {
        (rows, columns)
    } else {
        (columns, rows)
    };
    let Some(last) = member.count.checked_sub(1) else {
        return member.offset;
    };
    let parts = [
        last.saturating_mul(member.array_stride),
        (vectors - 1).saturating_mul(member.matrix_stride),
        4 * length,
    ];
    parts.into_iter().fold(member.offset, u32::saturating_add)
}
