//! The `ravine` command.

fn main() -> std::process::ExitCode {
    ravine_cli::run(std::env::args_os()).into()
}
