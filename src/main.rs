//! The `radsat` command.

fn main() -> std::process::ExitCode {
    radsat::cli::main()
}
