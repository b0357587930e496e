//! The rule that tells Make and Ninja which files an output was made from.

use super::files;
use crate::Error;
use std::path::{Path, PathBuf};

/// Each file also gets an empty rule, so that Make goes on when one has been deleted.
pub fn rule(output: &Path, dependencies: &[PathBuf]) -> Result<Vec<u8>, Error> {
    if files::is_standard(output) {
        return Err(Error::Usage(
            "--depfile needs an output file to name, so give -o".into(),
        ));
    }
    let names = dependencies
        .iter()
        .map(|path| escaped(path))
        .collect::<Result<Vec<_>, _>>()?;
    let mut text = [
        escaped(output)?,
        b": ".into(),
        names.join(&b' '),
        b"\n".into(),
    ]
    .concat();
    names
        .iter()
        .for_each(|name| text.extend([name, &b":\n"[..]].concat()));
    Ok(text)
}

fn escaped(path: &Path) -> Result<Vec<u8>, Error> {
    let mut name = Vec::new();
    for &byte in path.as_os_str().as_encoded_bytes() {
        match byte {
            b'\n' | b'\r' | b'\t' => {
                return Err(Error::input(
                    path,
                    "a depfile cannot hold a name with a tab or a line break",
                ));
            }
            b' ' | b'#' | b':' => name.extend([b'\\', byte]),
            b'$' => name.extend(b"$$"),
            _ => name.push(byte),
        }
    }
    Ok(name)
}
