//! Checks or repairs one zstd log and keeps nothing, for timing: `measure check|repair FILE`.

use std::error::Error;
use std::fs::File;
use std::io;

use dsh_log::repair::{Mender, Survey};
use dsh_log::{Encoding, FORMAT, Reader, Validator};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, task, path] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: measure check|repair FILE".into());
    };
    let open = || Reader::open(File::open(path)?, Encoding::Zstd, FORMAT);
    let mut reader = open()?;
    let header = reader.header().ok_or("the log has no header")?.clone();
    if task == "check" {
        let mut validator = Validator::new(&header);
        let events = reader.by_ref().inspect(|event| validator.push(event)).count();
        let findings = reader.finish()?.findings.len() + validator.findings().len();
        println!("{events} events, {findings} findings");
    } else {
        let survey = Survey::of(open()?, |_| {})?;
        let mut mender = Mender::new(io::sink(), Encoding::Zstd, &header, &survey)?;
        reader.try_for_each(|event| mender.push(event))?;
        let (builder, report) = mender.finish()?;
        builder.finish()?;
        println!("{} messages before, {} after", report.messages_before, report.messages_after);
    }
    Ok(())
}
