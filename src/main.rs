//! The `kubectl propagate` binary: arguments in, exit status out.

/// Decoding a fleet makes a million small allocations on several threads. The system's allocators
/// grow a page at a time, or under one lock.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    kubectl_propagate::run_command_line()
}
