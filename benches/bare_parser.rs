//! Reads each file of a folder, and runs the event parser over it. `podfit check` can come near that only while its
//! scanner takes the files, so the benchmark compares the two.

use std::io::{self, Write};

fn main() -> io::Result<()> {
    let Some(folder) = std::env::args().skip(1).find(|argument| !argument.starts_with("--")) else { return Ok(()) };
    let mut events = 0;
    for entry in walkdir::WalkDir::new(folder) {
        let entry = entry?;
        if entry.file_type().is_file() {
            let text = std::fs::read_to_string(entry.path())?;
            events += granit_parser::Parser::new_from_str(&text).map_while(Result::ok).count();
        }
    }
    writeln!(io::stdout(), "{events} events")
}
