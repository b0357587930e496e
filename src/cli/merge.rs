//! `radsat merge`.

use super::publish;
use crate::Error;
use radsat_corpus::batch::Store;
use radsat_corpus::results::{FILE_NAME, Results};
use radsat_corpus::shard;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  radsat merge shard1 shard2 shard3 --out whole")]
pub struct Arguments {
    /// The folder, or the results.json, of every shard of one `radsat bench`.
    #[arg(required = true, value_name = "SHARD")]
    shards: Vec<PathBuf>,
    /// The folder for the whole run's results.
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

pub fn run(arguments: &Arguments) -> Result<(), Error> {
    let parts = arguments
        .shards
        .iter()
        .map(|path| Results::load(path))
        .collect::<Result<Vec<_>, _>>()?;
    super::files::keep_apart(
        parts.iter().map(|part| &*part.file),
        &[&arguments.out.join(FILE_NAME)],
    )?;
    let (whole, store) = (shard::merge(&parts)?, publish::store(&arguments.out)?);
    for part in &parts {
        let origin = Store {
            folder: part.file.with_file_name(""),
        };
        for run in part.results.runs().filter_map(|(_, _, run)| run.done()) {
            store.keep_binary(&origin.binary(&run.binary)?)?;
        }
    }
    publish::publish(&whole, &store)
}
