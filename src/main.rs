//! The `kubectl propagate` binary: arguments in, exit status out.

fn main() -> std::process::ExitCode {
    kubectl_propagate::run_command_line()
}
