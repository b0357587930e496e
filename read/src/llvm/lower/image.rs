//! A value's bits as memory holds them. Loads, stores and `bitcast` all cut one set of pieces into another.

use super::emit::Emitter;
use super::scalar::{Scalar, Upper, Value};
use crate::llvm::types::Type;
use radsat_ir::read::Family;
use radsat_ir::{Prim, Term};

/// Pieces of at most a word, each with its bit offset, in order. The bits between them are undefined.
#[derive(Default)]
pub struct Image(Vec<(u32, Scalar)>);

impl Image {
    pub fn of(ty: &Type, value: &[Scalar]) -> Image {
        let mut image = Image::default();
        ty.leaves()
            .iter()
            .zip(value)
            .for_each(|(leaf, scalar)| image.push(leaf.offset, scalar));
        image
    }

    /// Adds a scalar that lies after all the others.
    pub fn push(&mut self, offset: u32, x: &Scalar) {
        for (start, &word) in (0..x.bits).step_by(32).zip(&x.words) {
            self.0.push((
                offset + start,
                Scalar::narrow(word, (x.bits - start).min(32), x.upper),
            ));
        }
    }

    pub fn value(&self, e: &Emitter, ty: &Type) -> Value {
        ty.leaves()
            .iter()
            .map(|leaf| self.scalar(e, leaf.offset, leaf.bits))
            .collect()
    }

    pub fn scalar(&self, e: &Emitter, offset: u32, bits: u32) -> Scalar {
        let fields: Vec<Scalar> = (0..bits)
            .step_by(32)
            .map(|n| self.field(e, offset + n, (bits - n).min(32)))
            .collect();
        Scalar::new(
            fields.iter().map(Scalar::low).collect(),
            bits,
            fields[fields.len() - 1].upper,
        )
    }

    /// Up to 32 bits. Where only some are undefined, those are zero, so that a stored `i1` is a byte of 0 or 1.
    pub fn field(&self, e: &Emitter, offset: u32, bits: u32) -> Scalar {
        let end = offset + bits;
        let first = self
            .0
            .partition_point(|(start, piece)| start + piece.bits <= offset);
        let overlapping = self.0[first..].iter().take_while(|(start, _)| *start < end);
        let pieces: Vec<_> = overlapping
            .filter(|(_, piece)| !e.is_undef(piece.low()))
            .collect();
        if let [(start, low), (next, high)] = pieces[..]
            && (low.bits, high.bits, *next) == (32, 32, start + 32)
        {
            return Scalar::narrow(
                e.funnel_right(high.low(), low.low(), offset - start),
                bits,
                Upper::Garbage,
            );
        }
        if let Some(word) = rejoined(e, &pieces, offset, bits) {
            return Scalar::narrow(word, bits, Upper::Garbage);
        }
        let mut upper = Upper::Garbage;
        let placed = |&(start, piece): &&(u32, Scalar)| -> Term {
            let (from, to) = (offset.max(*start), end.min(start + piece.bits));
            let part = slice(e, piece, from - start, to - from);
            let part = if to == end {
                part
            } else {
                e.in_form(&part, Upper::Zero)
            };
            upper = part.upper;
            e.op2(Prim::Shl, part.low(), from - offset)
        };
        let terms: Vec<Term> = pieces.iter().map(placed).collect();
        if terms.is_empty() {
            e.undefined(bits)
        } else {
            Scalar::narrow(e.join(Prim::Or, terms, 0), bits, upper)
        }
    }
}

/// The word that several pieces were cut from, if they fill a field in their old order. Southern Islands moves pairs of
/// halves that way.
fn rejoined(e: &Emitter, pieces: &[&(u32, Scalar)], offset: u32, bits: u32) -> Option<Term> {
    let [(_, first), _, ..] = pieces else {
        return None;
    };
    let (word, skipped) = e
        .with_constant(Prim::LShr, first.low())
        .unwrap_or((first.low(), 0));
    let follows = |next: u32, (start, piece): &&(u32, Scalar)| {
        let source = e
            .with_constant(Prim::LShr, piece.low())
            .unwrap_or((piece.low(), 0));
        (*start == next && source == (word, skipped.checked_add(next - offset)?))
            .then_some(next + piece.bits)
    };
    (e.family == Family::Si && pieces.iter().try_fold(offset, follows)? == offset + bits)
        .then(|| first.low())
}

fn slice(e: &Emitter, piece: &Scalar, offset: u32, bits: u32) -> Scalar {
    let upper = match offset + bits {
        32 => Upper::Zero,
        end if end == piece.bits => piece.upper,
        _ => Upper::Garbage,
    };
    let shift = if upper == Upper::Sign {
        Prim::AShr
    } else {
        Prim::LShr
    };
    Scalar::narrow(e.op2(shift, piece.low(), offset), bits, upper)
}
