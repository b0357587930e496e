//! Compiles GLSL to SPIR-V as `glslangValidator -V -R -g --amb --aml --sdub Uniforms 0 15` does.
//!
//! glslang's C interface is called directly: its safe wrapper can neither assign locations nor emit line numbers.

use crate::file;
use crate::read::{Place, ReadError};
use crate::spirv::module::{AUTOMATIC_LOCATION, HEADER_WORDS, Module};
use glslang_sys as sys;
use rspirv::spirv::{Decoration, Op};
use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};

/// For the source, and for all that it includes.
const MAX_TEXT_BYTES: usize = 1 << 20;
const MAX_INCLUDE_DEPTH: usize = 32;
const MAX_INCLUDES: usize = 1024;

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
}

fn stage(path: &Path) -> Option<sys::glslang_stage_t> {
    use sys::glslang_stage_t::*;
    match &*path.extension()?.to_str()?.to_ascii_lowercase() {
        "vert" => Some(Vertex),
        "frag" => Some(Fragment),
        "comp" => Some(Compute),
        "geom" => Some(Geometry),
        "tesc" => Some(TesselationControl),
        "tese" => Some(TesselationEvaluation),
        "glsl" => stage(Path::new(path.file_stem()?)),
        _ => None,
    }
}

/// Compiles `text`, which is the content of `path`. An error names a file only if it is in an included one.
pub fn to_spirv(path: &Path, text: &str, options: &GlslOptions) -> Result<Translation, ReadError> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(ReadError::new(format!("it is larger than the limit of {} MiB for GLSL", MAX_TEXT_BYTES >> 20)));
    }
    let stage = stage(path).ok_or_else(|| ReadError::new("a GLSL file's name must end in .vert, .frag or .comp"))?;
    glslang::Compiler::acquire().ok_or_else(|| ReadError::new("glslang failed to start"))?;
    let define = |define: &String| format!("#define {}\n", define.replacen('=', " ", 1).replace('\n', " "));
    let (mut preamble, mut text): (String, _) = (options.defines.iter().map(define).collect(), text.to_owned());
    let entry = options.entry.as_deref().filter(|&entry| entry != "main");
    if let Some(entry) = entry {
        // glslang starts only at `main`, so the source's own is renamed and a new one calls the entry.
        preamble += "#define main unused_main\n";
        text += &format!("\n#undef main\nvoid main() {{ {entry}(); }}\n");
    }
    let mut includes =
        Includes { main: path, dirs: &options.include_dirs, texts: Vec::new(), results: Vec::new(), excess: None };
    let compilation = Compilation::new(stage, &c_string(&preamble)?, &c_string(&text)?, &mut includes)
        .map_err(|error| ReadError { message: includes.excess.take().unwrap_or(error.message), ..error })?;
    let [unmapped, mapped] = compilation.generate(&c_string(&path.to_string_lossy())?)?;
    let automatic = &located(&mapped)? - &located(&unmapped)?;
    let included = includes.texts.iter().map(|[name, _]| PathBuf::from(&*name.to_string_lossy())).collect();
    Ok(Translation { spirv: bytes(&annotated(&mapped, &automatic, entry)), included })
}

fn c_string(text: &str) -> Result<CString, ReadError> {
    CString::new(text).map_err(|e| ReadError::new("GLSL cannot hold a NUL byte").at(Place::of(text, e.nul_position())))
}

fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn located(words: &[u32]) -> Result<BTreeSet<u32>, ReadError> {
    Ok(Module::parse(&bytes(words))?.decorated(Decoration::Location).collect())
}

/// An instruction whose operands hold one string.
fn instruction(op: Op, before: &[u32], text: &str, after: &[u32]) -> Vec<u32> {
    let padded = [text.as_bytes(), &[0; 4]].concat();
    let string = padded.as_chunks().0.iter().map(|&chunk| u32::from_le_bytes(chunk));
    let operands: Vec<u32> = before.iter().copied().chain(string).chain(after.iter().copied()).collect();
    [(operands.len() as u32 + 1) << 16 | op as u32].into_iter().chain(operands).collect()
}

/// Marks the variables whose locations glslang chose, and names the entry point.
fn annotated(words: &[u32], automatic: &BTreeSet<u32>, entry: Option<&str>) -> Vec<u32> {
    let (header, mut rest) = words.split_at(HEADER_WORDS);
    let (mut result, mut needs_extension) = (header.to_vec(), !automatic.is_empty());
    while let Some(first) = rest.first() {
        let (inst, op) = (&rest[..*first as usize >> 16], Op::from_u32(first & 0xffff));
        rest = &rest[inst.len()..];
        if op != Some(Op::Capability) && std::mem::take(&mut needs_extension) {
            result.extend(instruction(Op::Extension, &[], "SPV_GOOGLE_hlsl_functionality1", &[]));
        }
        match (op, inst, entry) {
            // "main" and its terminator take two words.
            (Some(Op::EntryPoint), _, Some(name)) => {
                result.extend(instruction(Op::EntryPoint, &inst[1..3], name, &inst[5..]));
            }
            (Some(Op::Decorate), &[_, id, kind, _], _)
                if kind == Decoration::Location as u32 && automatic.contains(&id) =>
            {
                result.extend(inst);
                let target = [id, Decoration::UserSemantic as u32];
                result.extend(instruction(Op::DecorateString, &target, AUTOMATIC_LOCATION, &[]));
            }
            _ => result.extend(inst),
        }
    }
    result
}

/// The first error of a log, whose lines read `ERROR: file:line: message`. The main file is called `0`.
fn first_error(log: &str) -> ReadError {
    let line = log.lines().find_map(|line| line.strip_prefix("ERROR: ")).unwrap_or(log);
    let tidy = |message: &str| ReadError::new(message.trim().trim_start_matches("'' :").trim());
    let located = line.split_once(": ").and_then(|(place, message)| {
        let (file, line) = place.rsplit_once(':')?;
        let place = Place { line: line.parse().ok().filter(|&line| line > 0)?, column: 1 };
        Some(ReadError { file: file.parse::<u32>().is_err().then(|| file.into()), ..tidy(message).at(place) })
    });
    located.unwrap_or_else(|| tidy(line))
}

/// Finds included files, and owns what glslang is lent of them.
struct Includes<'a> {
    main: &'a Path,
    dirs: &'a [PathBuf],
    texts: Vec<[CString; 2]>,
    #[expect(clippy::vec_box, reason = "glslang holds their addresses while more are added")]
    results: Vec<Box<sys::glsl_include_result_t>>,
    /// The limit for which a file was withheld.
    excess: Option<String>,
}

impl Includes<'_> {
    fn open(&mut self, name: &str, includer: &str, is_local: bool) -> Option<*mut sys::glsl_include_result_t> {
        let includer = if includer.is_empty() { self.main } else { Path::new(includer) };
        let dirs = includer.parent().filter(|_| is_local).into_iter().chain(self.dirs.iter().map(PathBuf::as_path));
        let path = dirs.map(|dir| dir.join(name)).find(|path| path.is_file())?;
        let (name, text) = (CString::new(path.to_str()?).ok()?, CString::new(file::load_text(&path).ok()?).ok()?);
        if self.texts.iter().map(|[_, text]| text).chain([&text]).map(|text| text.count_bytes()).sum::<usize>()
            > MAX_TEXT_BYTES
        {
            self.excess = Some(format!("the included files pass the limit of {} MiB", MAX_TEXT_BYTES >> 20));
            return None;
        }
        let (header_name, header_data, header_length) = (name.as_ptr(), text.as_ptr(), text.count_bytes());
        self.texts.push([name, text]);
        self.results.push(Box::new(sys::glsl_include_result_t { header_name, header_data, header_length }));
        Some(&raw mut **self.results.last_mut()?)
    }
}

unsafe extern "C" fn include<const LOCAL: bool>(
    context: *mut c_void,
    name: *const c_char,
    includer: *const c_char,
    depth: usize,
) -> *mut sys::glsl_include_result_t {
    // SAFETY: the context is the `Includes` that `Compilation::new` borrows, and glslang passes two C strings.
    let (includes, name, includer) = unsafe { (&mut *context.cast::<Includes>(), text_at(name), text_at(includer)) };
    if depth > MAX_INCLUDE_DEPTH || includes.texts.len() >= MAX_INCLUDES {
        includes.excess = Some(format!("includes pass the limit of {MAX_INCLUDE_DEPTH} deep or {MAX_INCLUDES} in all"));
        return null_mut();
    }
    includes.open(&name, &includer, LOCAL).unwrap_or(null_mut())
}

extern "C" fn keep_include(_: *mut c_void, _: *mut sys::glsl_include_result_t) -> c_int {
    0
}

/// # Safety
/// The pointer must be to a C string.
unsafe fn text_at(pointer: *const c_char) -> String {
    unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into_owned()
}

/// A parsed shader, and the program that it is linked into.
struct Compilation {
    stage: sys::glslang_stage_t,
    shader: *mut sys::glslang_shader_t,
    program: *mut sys::glslang_program_t,
}

const RULES: sys::glslang_messages_t =
    sys::glslang_messages_t(sys::glslang_messages_t::SPV_RULES.0 | sys::glslang_messages_t::VULKAN_RULES.0);

fn input(stage: sys::glslang_stage_t, code: &CStr, includes: &mut Includes) -> sys::glslang_input_t {
    static LIMITS: glslang::limits::ResourceLimits = glslang::limits::DEFAULT_LIMITS;
    sys::glslang_input_t {
        language: sys::glslang_source_t::GLSL,
        stage,
        client: sys::glslang_client_t::Vulkan,
        client_version: sys::glslang_target_client_version_t::Vulkan1_0,
        target_language: sys::glslang_target_language_t::SPIRV,
        target_language_version: sys::glslang_target_language_version_t::SPIRV1_0,
        code: code.as_ptr(),
        default_version: 100,
        default_profile: sys::glslang_profile_t::None,
        force_default_version_and_profile: 0,
        forward_compatible: 0,
        messages: RULES,
        // `ResourceLimits` is a transparent wrapper.
        resource: (&raw const LIMITS).cast(),
        callbacks: sys::glsl_include_callbacks_t {
            include_system: Some(include::<false>),
            include_local: Some(include::<true>),
            free_include_result: Some(keep_include),
        },
        callbacks_ctx: std::ptr::from_mut(includes).cast(),
    }
}

impl Compilation {
    fn new(stage: sys::glslang_stage_t, macros: &CStr, code: &CStr, files: &mut Includes) -> Result<Self, ReadError> {
        use sys::glslang_shader_options_t as Options;
        let options = Options::AUTO_MAP_BINDINGS.0 | Options::AUTO_MAP_LOCATIONS.0 | Options::VULKAN_RULES_RELAXED.0;
        let input = input(stage, code, files);
        // SAFETY: glslang reads the input and the strings only until parsing ends, and they outlive this function.
        unsafe {
            let shader = sys::glslang_shader_create(&input);
            assert!(!shader.is_null(), "the input has code");
            let compilation = Compilation { stage, shader, program: sys::glslang_program_create() };
            sys::glslang_shader_set_options(shader, options);
            sys::glslang_shader_set_default_uniform_block_name(shader, c"Uniforms".as_ptr());
            sys::glslang_shader_set_default_uniform_block_set_and_binding(shader, 0, 15);
            sys::glslang_shader_set_preamble(shader, macros.as_ptr());
            let preprocessed = sys::glslang_shader_preprocess(shader, &input) != 0;
            // The parser reads the preprocessor's output, in which the macros must not be expanded again.
            sys::glslang_shader_set_preamble(shader, c"".as_ptr());
            if !preprocessed || sys::glslang_shader_parse(shader, &input) == 0 {
                return Err(first_error(&text_at(sys::glslang_shader_get_info_log(shader))));
            }
            Ok(compilation)
        }
    }

    /// The module before and after locations and bindings are assigned. The two have the same ids.
    fn generate(&self, path: &CStr) -> Result<[Vec<u32>; 2], ReadError> {
        // SAFETY: both handles are live, and a module is asked for only once its stage has linked.
        unsafe {
            let failure = || first_error(&text_at(sys::glslang_program_get_info_log(self.program)));
            sys::glslang_program_add_shader(self.program, self.shader);
            if sys::glslang_program_link(self.program, RULES.0) == 0 {
                return Err(failure());
            }
            sys::glslang_program_set_source_file(self.program, self.stage, path.as_ptr());
            let unmapped = self.words();
            if sys::glslang_program_map_io(self.program) == 0 {
                return Err(failure());
            }
            Ok([unmapped, self.words()])
        }
    }

    /// # Safety
    /// The program must be linked.
    unsafe fn words(&self) -> Vec<u32> {
        let mut options = sys::glslang_spv_options_t {
            generate_debug_info: true,
            strip_debug_info: false,
            disable_optimizer: true,
            optimize_size: false,
            optimize_performance: false,
            disassemble: false,
            validate: false,
            emit_nonsemantic_shader_debug_info: false,
            emit_nonsemantic_shader_debug_source: false,
            compile_only: false,
            optimize_allow_expanded_id_bound: false,
            compiler_signature: null(),
            command_line_arguments: null(),
            current_working_directory: null(),
        };
        // SAFETY: the buffer has the size that glslang reports.
        unsafe {
            sys::glslang_program_SPIRV_generate_with_options(self.program, self.stage, &mut options);
            let mut words = vec![0; sys::glslang_program_SPIRV_get_size(self.program)];
            sys::glslang_program_SPIRV_get(self.program, words.as_mut_ptr());
            words
        }
    }
}

impl Drop for Compilation {
    fn drop(&mut self) {
        // SAFETY: each handle is deleted once, and the program goes first because it refers to the shader.
        unsafe {
            sys::glslang_program_delete(self.program);
            sys::glslang_shader_delete(self.shader);
        }
    }
}
