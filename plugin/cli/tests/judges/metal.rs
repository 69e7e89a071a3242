//! The machine's C++ compiler, standing in for Metal's, which runs only on macOS and Windows.
//!
//! MSL is C++, and its structs are laid out by C++'s rules. `metal_stdlib.h` gives its vectors and
//! matrices the sizes and alignments that Apple specifies, so a kernel that only moves numbers about
//! reads the same bytes here as on a Mac.

use std::{fmt::Write, fs, process::Command};

/// A kernel named `main_` that reads one buffer and writes another.
pub struct Kernel<'a> {
    pub msl: &'a str,
    /// How many floats it writes.
    pub count: usize,
}

/// Runs each kernel once on `input`, and gives what each wrote.
pub fn compute(kernels: &[Kernel<'_>], input: &[f32]) -> Vec<Vec<f32>> {
    let mut program = include_str!("metal_stdlib.h").to_owned();
    let mut calls = String::new();
    for (index, Kernel { msl, count }) in kernels.iter().enumerate() {
        let code: Vec<_> = msl.lines().filter(|line| !line.starts_with("#include")).collect();
        writeln!(program, "namespace shader{index} {{\n{}\n}}", code.join("\n")).unwrap();
        writeln!(calls, "run(shader{index}::main_, input, {count});").unwrap();
    }
    writeln!(
        program,
        "alignas(16) float input[] = {{{}}};",
        format!("{input:?}").trim_matches(['[', ']'])
    )
    .unwrap();
    writeln!(program, "int main() {{\n{calls}}}").unwrap();

    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("kernels.cpp"), program).unwrap();
    let mut compile = Command::new(std::env::var_os("CXX").unwrap_or("c++".into()));
    compile.current_dir(&folder).args(["-std=c++17", "-w", "kernels.cpp", "-o", "kernels"]);
    let printed = super::run(&mut compile)
        .and_then(|_| super::run(&mut Command::new(folder.path().join("kernels"))))
        .unwrap_or_else(|complaint| panic!("{complaint}"));
    let floats = |line: &str| line.split_whitespace().map(|word| word.parse().unwrap()).collect();
    printed.lines().map(floats).collect()
}
