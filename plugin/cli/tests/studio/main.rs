//! The command with the programs that a studio has around it: an editor, and the servers of a team
//! cache. `scripts/test-studio` installs those and runs this.
#![cfg(unix)]

#[path = "../cli/dialect.rs"]
mod dialect;
mod editor;
mod servers;
#[expect(dead_code, reason = "the other tests of the command use the rest")]
#[path = "../cli/support.rs"]
mod support;
mod team_cache;

/// The command to test. `KILN_COMMAND` may name an installed one.
fn program() -> String {
    std::env::var("KILN_COMMAND").unwrap_or_else(|_| support::KILN.to_owned())
}
