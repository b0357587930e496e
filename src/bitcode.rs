//! LLVM bitcode, which is read through `llvm-dis`.

use radsat_ir::file;
use radsat_ir::read::ReadError;
use std::io::{Seek, Write};
use std::process::{Command, Stdio};

/// Of the releases whose text can be read. A later `llvm-dis` reads earlier bitcode, so the latest is tried first.
const RELEASES: std::ops::RangeInclusive<u32> = 12..=22;

/// Whether the bytes start as bitcode does, bare or wrapped.
pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(b"BC\xc0\xde") || bytes.starts_with(b"\xde\xc0\x17\x0b")
}

pub fn disassemble(bitcode: &[u8]) -> Result<String, ReadError> {
    let mut complaint = None;
    for program in RELEASES
        .rev()
        .map(|release| format!("llvm-dis-{release}"))
        .chain(["llvm-dis".into()])
    {
        match run(&program, bitcode) {
            Ok(Ok(text)) => return Ok(text),
            Ok(Err(message)) => {
                _ = complaint
                    .get_or_insert(format!("{program} cannot read this bitcode: {message}"))
            }
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {}
            Err(error) => {
                return Err(ReadError::new(format!(
                    "reading bitcode through {program} failed: {error}"
                )));
            }
        }
    }
    let advice = "this is LLVM bitcode, which is read through llvm-dis; install that (Debian's llvm), or give the text";
    Err(ReadError::new(complaint.unwrap_or(advice.into())))
}

/// The text, or the first line of the program's complaint.
fn run(program: &str, bitcode: &[u8]) -> std::io::Result<Result<String, String>> {
    let (mut input, mut errors) = (tempfile::tempfile()?, tempfile::tempfile()?);
    input.write_all(bitcode).and_then(|()| input.rewind())?;
    let mut child = Command::new(program)
        .stdin(input)
        .stdout(Stdio::piped())
        .stderr(errors.try_clone()?)
        .spawn()?;
    let printed = file::load_from(child.stdout.take().expect("it is piped"));
    let (status, printed) = (child.wait()?, printed?);
    if status.success() {
        return Ok(Ok(file::text(&printed).into_owned()));
    }
    errors.rewind()?;
    Ok(Err(file::text(&file::load_from(errors)?)
        .lines()
        .next()
        .unwrap_or("it stopped")
        .into()))
}
