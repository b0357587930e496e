//! Southern Islands' loads, stores and atomics in the made-up world. No buffer has bounds, and a format converts nothing.

use super::World;
use crate::effect::{Space, Width};
use crate::eval::canon;
use crate::launch::{ARGUMENTS_ADDRESS, TABLE_ADDRESS};
use crate::transfer::{
    Format, INDEX_STRIDE_SHIFT, Image, LANE_INTERLEAVED, Operation, Query, RAW_BUFFER, Route,
    SWIZZLE_ENABLE, Transfer,
};

/// A descriptor holds 48 bits of an address.
const ADDRESS_MASK: u64 = (1 << 48) - 1;

fn join(low: u32, high: u32) -> u64 {
    u64::from(low) | u64::from(high) << 32
}

/// Most descriptors of a made-up world are noise, and the program's accesses were merged as if they were linear. So only
/// one that is a ring's in every field is taken at its word.
fn is_ring(descriptor: &[u32]) -> bool {
    descriptor[1] & SWIZZLE_ENABLE != 0
        && descriptor[3] & !(3 << INDEX_STRIDE_SHIFT) == RAW_BUFFER | LANE_INTERLEAVED
}

/// Where a lane's word lies in a ring, given the operands of a buffer's access.
fn interleaved(lane: usize, words: &[u32]) -> u64 {
    let (stride, lanes) = (
        u64::from(words[1] >> 16 & 0x3fff),
        8 << (words[3] >> INDEX_STRIDE_SHIFT & 3),
    );
    let (index, offset) = (u64::from(words[4]) + lane as u64, u64::from(words[5]));
    (index / lanes * stride + offset / 4 * 4) * lanes
        + index % lanes * 4
        + offset % 4
        + u64::from(words[6])
}

/// A mapped buffer has this many bits of addresses, so that all of a shader's fit below 2^32.
const MAPPING_BITS: u32 = 26;

impl World {
    /// Gives a buffer some addresses, and returns the first.
    pub fn map(&mut self, space: Space) -> u32 {
        self.mapped.push(space);
        (self.mapped.len() as u32) << MAPPING_BITS
    }

    /// The memory that an address lies in.
    fn locate(&self, address: u64) -> (Space, u64) {
        let fixed = [
            (ARGUMENTS_ADDRESS, 32, Space::Constant(0)),
            (TABLE_ADDRESS, 32, Space::Table),
        ];
        let mapped = (1..)
            .zip(&self.mapped)
            .map(|(n, &space)| (n << MAPPING_BITS, MAPPING_BITS, space));
        let address = address & ADDRESS_MASK;
        let window = (fixed.into_iter().chain(mapped))
            .find(|(start, bits, _)| start >> bits == address >> bits);
        window.map_or((Space::Global, address), |(start, _, space)| {
            (space, address - start)
        })
    }

    fn place(&self, lane: usize, route: Route, words: &[u32]) -> (Space, u64) {
        let based = |offset: u64| self.locate(join(words[0], words[1]).wrapping_add(offset));
        match route {
            Route::Local => (Space::Local, words[0].into()),
            Route::Global => based(words[2].into()),
            Route::Uniform => based(words[4].into()),
            Route::Buffer { .. } if is_ring(words) => based(interleaved(lane, words)),
            Route::Scratch => {
                // The last offset counts the bytes of all lanes.
                let offset = words[5].wrapping_add(words[6] >> crate::lanes::LANE_BITS);
                (Space::Private, join(offset, lane as u32))
            }
            Route::Buffer { format, .. } => {
                // An element of any format has a place of its own, so that a wrong format is seen.
                let stride = u64::from(words[1] >> 16 & 0x3fff).max(16);
                let apart = match format {
                    Format::Raw => 0,
                    Format::Described => 1 << 38,
                    Format::Typed(code) => (2 + u64::from(code)) << 38,
                };
                based(
                    u64::from(words[4]) * stride
                        + u64::from(words[5])
                        + u64::from(words[6])
                        + apart,
                )
            }
            Route::Image(image) => {
                let key = (&words[..route.operands()], image.extras, image.layered);
                (Space::Image(0), self.noise(key) << 4 & ADDRESS_MASK)
            }
        }
    }

    pub(super) fn transfer(&mut self, lane: usize, transfer: Transfer, words: &[u32]) -> [u32; 4] {
        let (route, data) = (transfer.route, &words[transfer.route.operands()..]);
        let mut channels = vec![0, 1, 2, 3];
        if let Route::Image(image) = route {
            self.address_words.insert(
                (self.noise(&words[..8]), image.query, image.extras),
                image.address_words,
            );
            channels.retain(|channel| {
                image.query == Query::Gather || image.channels >> channel & 1 == 1
            });
            if image.query != Query::Texel {
                return std::array::from_fn(|n| {
                    channels
                        .get(n)
                        .map_or(0, |&channel| self.texture(image, words, channel))
                });
            }
        }
        let (space, start) = self.place(lane, route, words);
        // The hardware drops the low bits of a word's address.
        let element = |width: Width, n: u64| {
            (if width == Width::Word {
                start & !3
            } else {
                start
            }) + n * width as u64
        };
        match transfer.operation {
            Operation::Load(width) => std::array::from_fn(|n| {
                channels
                    .get(n)
                    .map_or(0, |&n| self.load(space, element(width, n), width as u64))
            }),
            _ if self.outcome.killed.contains(&lane) && route != Route::Scratch => {
                [self.killed_result; 4]
            }
            Operation::Store(width) => {
                channels.iter().zip(data).for_each(|(&n, &word)| {
                    self.write(space, element(width, n), width as u64, word)
                });
                [0; 4]
            }
            Operation::Atomic { atomic, words } => {
                let value = |words: &[u32]| join(words[0], words.get(1).copied().unwrap_or(0));
                let old: Vec<u32> = (0..words.into())
                    .map(|n| self.load(space, element(Width::Word, n), 4))
                    .collect();
                let operands: Vec<u64> = data.chunks(words.into()).map(value).collect();
                let new = atomic.update(value(&old), &operands, 32 * u32::from(words));
                (0..words.into()).for_each(|n| {
                    self.write(space, element(Width::Word, n), 4, (new >> (32 * n)) as u32)
                });
                std::array::from_fn(|n| old.get(n).copied().unwrap_or(0))
            }
        }
    }

    /// How many address words the source gave an instruction of this kind. The hardware learns that from the
    /// descriptor, which a seed does not fill sensibly.
    pub fn known_address_words(&self, descriptor: &[u32], image: Image) -> Option<u8> {
        self.address_words
            .get(&(self.noise(descriptor), image.query, image.extras))
            .copied()
    }

    /// One channel of a made-up texture, smooth in every address word.
    fn texture(&self, image: Image, words: &[u32], channel: u64) -> u32 {
        let (descriptors, address) = words.split_at(image.descriptor_words());
        if image.query == Query::Size {
            return 16 << (self.noise((descriptors, channel)) % 4);
        }
        let gathered = if image.query == Query::Gather {
            image.channels
        } else {
            0
        };
        let key = (
            descriptors,
            Image {
                channels: gathered,
                ..image
            },
            channel,
        );
        super::smooth(
            |n| self.noise((key, n)),
            address
                .iter()
                .map(|&bits| f32::from_bits(canon(bits)).into())
                .enumerate(),
        )
    }
}
