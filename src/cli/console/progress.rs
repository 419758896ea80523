//! A line on the terminal that says what a long run is doing.

use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

/// Most runs are over by then, and show nothing.
const DELAY: Duration = Duration::from_secs(1);
const INTERVAL: Duration = Duration::from_millis(200);
const ERASE: &str = "\r\x1b[K";

/// One for the process, as standard error is.
static LINE: Mutex<Line> = Mutex::new(Line { activity: None, is_drawn: false });

pub struct Line {
    activity: Option<String>,
    is_drawn: bool,
}

fn line() -> MutexGuard<'static, Line> {
    LINE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn write(text: &str) {
    let _ = anstream::AutoStream::always(io::stderr()).write_all(text.as_bytes());
}

/// Says what podfit is doing from now on.
pub fn announce(activity: String) {
    line().activity = Some(activity);
}

pub struct Ticker;

impl Ticker {
    pub fn start() -> Self {
        if io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb") {
            // A run can do without the line, if it can have no further thread.
            let _ = thread::Builder::new().spawn(tick);
        }
        Self
    }

    /// Erases the line, and keeps it away for as long as the result is held.
    pub fn pause(&self) -> MutexGuard<'static, Line> {
        let mut line = line();
        if std::mem::take(&mut line.is_drawn) {
            write(ERASE);
        }
        line
    }

    /// Erases the line until something is announced again.
    pub fn stop(&self) {
        self.pause().activity = None;
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        self.stop();
    }
}

fn tick() {
    let start = Instant::now();
    thread::sleep(DELAY);
    loop {
        let mut line = line();
        if let Some(activity) = &line.activity {
            write(&format!("{ERASE}podfit: {activity} ({}s)", start.elapsed().as_secs()));
            line.is_drawn = true;
        }
        drop(line);
        thread::sleep(INTERVAL);
    }
}
