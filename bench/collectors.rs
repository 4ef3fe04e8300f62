//! Prints the run-time tables of `docs/collectors.md`.

mod run_time;

fn main() {
    print!("{}", run_time::tables());
}
