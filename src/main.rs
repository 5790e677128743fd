fn main() -> std::process::ExitCode {
    git_planr::cli::main()
}
