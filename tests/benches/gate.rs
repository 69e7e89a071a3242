//! The cost of the gate, from a module's stored requirements: `cargo bench --bench gate`.

use std::sync::Arc;

use divan::{Bencher, black_box};
use shader_kiln::{Compiler, MemoryFiles, Module, Request, Target};

fn main() {
    divan::main();
}

/// A fragment shader with about as many resources as Bevy's standard material and view.
fn material() -> Arc<Module> {
    let (mut declarations, mut body) = (String::new(), String::new());
    for n in 0..16 {
        declarations += &format!(
            "@group(0) @binding({n}) var<uniform> u{n}: vec3f;
             @group(1) @binding({n}) var t{n}: texture_cube_array<f32>;
             @group(2) @binding({n}) var s{n}: sampler;\n"
        );
        body += &format!("sum += textureSample(t{n}, s{n}, u{n}, 0);\n");
    }
    let source = format!(
        "{declarations}@fragment fn main() -> @location(0) vec4f {{
             var sum = vec4f();\n{body}return sum;
         }}"
    );
    let files = MemoryFiles::default().with("material.wgsl", source);
    Compiler::default().compile(&Request::new("material.wgsl"), &files).result.expect("valid WGSL")
}

/// `desktop` passes it. `webgl2` refuses it, with a message for each reason.
#[divan::bench(args = ["desktop", "webgl2"])]
fn check(bencher: Bencher, name: &str) {
    let (module, target) = (material(), Target::built_in(name).expect("a built-in target"));
    assert_eq!(target.check(&module).is_empty(), name == "desktop");
    bencher.bench(|| black_box(&target).check(black_box(&module)));
}
