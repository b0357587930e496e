//! Compiles GLSL to SPIR-V as `glslangValidator -V -R -g --amb --aml --sdub Uniforms 0 15` does, without its faults.
//!
//! [`macros`] bounds the preprocessor's work, [`repair`] and [`arguments`] rewrite what it gives before that is parsed,
//! and [`annotate`] adds to the module what glslang leaves out.

mod annotate;
mod arguments;
mod glslang;
mod includes;
mod macros;
mod repair;
mod tokens;

use annotate::{Annotations, located};
use includes::Includes;
use radsat_ir::read::ReadError;
use std::path::{Path, PathBuf};

/// For the source, and for all that it includes.
const MAX_TEXT_BYTES: usize = 1 << 20;

#[derive(Clone, Debug, Default)]
pub struct GlslOptions {
    /// Each is `NAME` or `NAME=VALUE`, as after `-D`.
    pub defines: Vec<String>,
    /// Where `#include` looks, after the including file's own folder.
    pub include_dirs: Vec<PathBuf>,
    /// The function to start at, if not `main`.
    pub entry: Option<String>,
}

/// A compiled source.
pub struct Translation {
    pub spirv: Vec<u8>,
    /// The files that it includes.
    pub included: Vec<PathBuf>,
    pub warnings: Vec<ReadError>,
}

/// Compiles `text`, which is the content of `path`. An error names a file only if it is in an included one.
pub fn to_spirv(path: &Path, text: &str, options: &GlslOptions) -> Result<Translation, ReadError> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(ReadError::new(format!(
            "it is larger than the limit of {} MiB for GLSL",
            MAX_TEXT_BYTES >> 20
        )));
    }
    let stage = glslang::stage(path)
        .ok_or_else(|| ReadError::new("a GLSL file's name must end in .vert, .frag or .comp"))?;
    let define = |define: &String| {
        format!(
            "#define {}\n",
            define.replacen('=', " ", 1).replace('\n', " ")
        )
    };
    let (mut preamble, mut text): (String, _) = (
        options.defines.iter().map(define).collect(),
        text.to_owned(),
    );
    let entry = options.entry.as_deref().filter(|&entry| entry != "main");
    if let Some(entry) = entry {
        // glslang starts only at `main`, so the source's own is renamed and a new one calls the entry.
        preamble += "#define main unused_main\n";
        text += &format!("\n#undef main\nvoid main() {{ {entry}(); }}\n");
    }
    let input = glslang::Input {
        path,
        stage,
        preamble: &preamble,
        text: &text,
    };
    let mut includes = Includes::new(path, &options.include_dirs);
    macros::check(&preamble, &text, &includes)?;
    let mut compiled = glslang::compile(&input, &mut includes, |text| Ok(repair::repaired(text)))?;
    // Only glslang knows the types, so only its module shows whether any argument is converted.
    if annotate::has_name(&compiled.mapped, arguments::CONVERTED_ARGUMENT) {
        let rewrite = |text: &str| arguments::with_subscripts_hoisted(&repair::repaired(text));
        compiled = glslang::compile(
            &input,
            &mut Includes::new(path, &options.include_dirs),
            rewrite,
        )?;
    }
    finish(compiled, entry, includes.opened())
}

fn finish(
    compiled: glslang::Compiled,
    entry: Option<&str>,
    included: Vec<PathBuf>,
) -> Result<Translation, ReadError> {
    let glslang::Compiled {
        unmapped,
        mapped,
        parsed,
        mut warnings,
    } = compiled;
    let tokens = tokens::code(&parsed);
    let [id, index] = ["gl_InstanceID", "gl_InstanceIndex"]
        .map(|name| tokens.iter().find(|token| token.text == name));
    if let (Some(&id), Some(_)) = (id, index) {
        let warning =
            ReadError::new("beside gl_InstanceIndex, gl_InstanceID includes the base instance too");
        warnings.push(tokens::located(warning, &parsed, id));
    }
    let annotations = Annotations {
        automatic: &located(&mapped)? - &located(&unmapped)?,
        entry,
        precise: repair::precise_names(&tokens),
        counts_instances_from_zero: index.is_none(),
    };
    Ok(Translation {
        spirv: annotate::bytes(&annotations.applied(&mapped)),
        included,
        warnings,
    })
}
