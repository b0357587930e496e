//! GLSL is translated and lowered, or refused, as a `.slang` file if it has that format's stages.
#![no_main]

use radsat_ir::file::{self, GlslStage};
use radsat_ir::read::{Features, FloatMode, ReadOptions};
use radsat_read::glsl::{GlslOptions, slang, to_spirv};
use radsat_read::spirv::{self, ShaderOptions};
use std::path::Path;

/// A word that only a shader of some stage is likely to have. The first that is found decides.
const SIGNS: [(&str, GlslStage); 5] = [
    ("local_size", GlslStage::Compute),
    ("EmitVertex", GlslStage::Geometry),
    ("gl_TessCoord", GlslStage::TessellationEvaluation),
    ("gl_TessLevel", GlslStage::TessellationControl),
    ("gl_Position", GlslStage::Vertex),
];

fn read(text: &str) {
    let sign = SIGNS.iter().find(|sign| text.contains(sign.0));
    let options = GlslOptions {
        stage: sign.map(|sign| sign.1),
        ..GlslOptions::default()
    };
    if let Ok(translation) = to_spirv(Path::new("a.frag"), text, &options) {
        let options = ReadOptions {
            features: Features::FULL,
            float: FloatMode::Source,
        };
        _ = spirv::read(&translation.spirv, &options, &ShaderOptions::default());
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // A run must not depend on the machine's files.
    let text = file::text(bytes).replace("include", "exclude");
    match slang::split(Path::new("a.slang"), &text, &[]) {
        Ok(split) => split.stages.iter().for_each(|stage| read(stage)),
        Err(_) => read(&text),
    }
});
