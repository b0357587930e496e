//! Runs a compiler in a process of its own, so that a crash or an endless run costs one result.

use std::fs::File;
use std::io::{Read, Seek};
use std::process::{Command, Stdio};
use std::time::Duration;
use wait_timeout::ChildExt;

/// Its standard output, or why there is none.
pub fn output_within(command: &mut Command, timeout: Duration) -> Result<Vec<u8>, String> {
    run(command, timeout).unwrap_or_else(|error| {
        Err(format!(
            "cannot run {}: {error}",
            command.get_program().display()
        ))
    })
}

fn run(command: &mut Command, timeout: Duration) -> std::io::Result<Result<Vec<u8>, String>> {
    // Unlike pipes, files need no reader while the child runs.
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    let mut child = command
        .stdin(Stdio::null())
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?)
        .spawn()?;
    let Some(status) = child.wait_timeout(timeout)? else {
        child.kill()?;
        child.wait()?;
        return Ok(Err(format!("timed out after {} s", timeout.as_secs_f64())));
    };
    if status.success() {
        return contents(stdout).map(Ok);
    }
    let complaint = String::from_utf8_lossy(&contents(stderr)?).into_owned();
    let first = complaint
        .trim()
        .lines()
        .next()
        .map(|line| line.trim_start_matches("error: "));
    Ok(Err(match (first, status.code()) {
        (Some(line), Some(_)) => line.into(),
        (Some(line), None) => format!("{line} ({status})"),
        (None, _) => status.to_string(),
    }))
}

fn contents(mut file: File) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes).map(|_| bytes)
}
