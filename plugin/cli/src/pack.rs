//! `shader-kiln pack`.

use std::io::{self, Write};

use shader_kiln::{
    Code,
    pack::{ListedVariant, Pack},
};

use crate::{CliError, Verdict, args::PackCommand, log};

pub fn run(command: &PackCommand) -> Result<Verdict, CliError> {
    let (PackCommand::List { pack: path } | PackCommand::Verify { pack: path }) = command;
    let is_list = matches!(command, PackCommand::List { .. });
    let pack = Pack::open(path)
        .and_then(|pack| if is_list { Ok(pack) } else { pack.verify().map(|()| pack) });
    let pack = match pack {
        Ok(pack) => pack,
        Err(error) if error.code == Code::Unreadable => return Err(error.into()),
        Err(error) => {
            log(error);
            return Ok(Verdict::ShaderFailed);
        }
    };
    let (lines, out) = (pack.list(), &mut io::BufWriter::new(io::stdout().lock()));
    if is_list {
        for ListedVariant { path, variant, bytes, .. } in &lines {
            match variant {
                Some(variant) => writeln!(out, "{path}  {bytes} bytes  {variant}")?,
                None => writeln!(out, "{path}  no variants")?,
            }
        }
    } else {
        let variants = lines.iter().filter(|line| line.variant.is_some()).count();
        writeln!(out, "{}: ok, {variants} variants", path.display())?;
    }
    out.flush()?;
    Ok(Verdict::Passed)
}
