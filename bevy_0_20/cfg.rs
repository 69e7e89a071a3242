//! The build script that tells the shared sources that they are built for Bevy 0.20.

fn main() {
    println!("cargo::rerun-if-changed=Cargo.toml");
    println!("cargo::rustc-cfg=bevy_0_20");
}
