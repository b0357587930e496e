//! `radsat completions`.

use super::{Cli, files};
use crate::Error;
use clap::builder::PossibleValuesParser;
use clap::{Arg, CommandFactory};
use clap_complete::Shell;
use radsat_isa::Device;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  radsat completions bash > ~/.local/share/bash-completion/completions/radsat
  radsat completions fish > ~/.config/fish/completions/radsat.fish")]
pub struct Arguments {
    shell: Shell,
}

pub fn run(arguments: &Arguments) -> Result<(), Error> {
    // The real parser takes a chip's other names too, in any case.
    let offer_chips = |arg: Arg| match arg.get_id().as_str() {
        "target" => arg.value_parser(PossibleValuesParser::new(Device::names())),
        _ => arg,
    };
    let mut command = Cli::command().mut_subcommands(|command| command.mut_args(offer_chips));
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, "radsat", &mut script);
    files::print(&script)
}
