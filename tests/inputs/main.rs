//! Input as people have it, the limits on it, and the command line among other programs.

#[cfg(feature = "glsl")]
mod chains;
#[path = "../folder/mod.rs"]
mod folder;
mod forms;
mod limits;
mod shell;

/// A function of Southern Islands, with a comment.
const LLVM: &str = "; Squares.\ndefine amdgpu_ps float @main(float %a) {\n  %r = fmul float %a, %a\n  ret float %r\n}\n";
const GLSL: &str =
    "#version 450\n// Squares.\nin vec4 a;\nout vec4 r;\nvoid main() {\n    r = a * a;\n}\n";

impl folder::Folder {
    /// Runs another program, which must succeed, and gives what it printed.
    #[track_caller]
    fn tool(&self, program: &str, arguments: &str) -> String {
        let output = self
            .command(program, arguments)
            .output()
            .unwrap_or_else(|error| panic!("{program}: {error}"));
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(output.status.success(), "{program} {arguments}: {text}");
        text
    }
}
