use std::fmt;

use anstyle::{AnsiColor, Effects};

use crate::config::Level;
use crate::words;

/// How text for people is drawn. It is decided once for a stream.
#[derive(Clone, Copy, Debug)]
pub struct Style {
    pub has_color: bool,
    /// In columns.
    pub width: usize,
}

/// Text with a look. Control characters in it are spelt out.
pub struct Painted<T>(anstyle::Style, T);

impl<T: fmt::Display> fmt::Display for Painted<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.0.render(), words::printable(&self.1.to_string()), self.0.render_reset())
    }
}

impl Style {
    /// For a file.
    pub const PLAIN: Self = Self { has_color: false, width: 120 };

    fn paint<T>(self, look: anstyle::Style, text: T) -> Painted<T> {
        Painted(if self.has_color { look } else { anstyle::Style::new() }, text)
    }

    pub fn plain<T>(self, text: T) -> Painted<T> {
        self.paint(anstyle::Style::new(), text)
    }

    pub fn strong<T>(self, text: T) -> Painted<T> {
        self.paint(Effects::BOLD.into(), text)
    }

    pub fn faint<T>(self, text: T) -> Painted<T> {
        self.paint(Effects::DIMMED.into(), text)
    }

    pub fn good<T>(self, text: T) -> Painted<T> {
        self.paint(AnsiColor::Green.on_default(), text)
    }

    pub fn level<T>(self, level: Level, text: T) -> Painted<T> {
        let color = match level {
            Level::Error => AnsiColor::Red,
            Level::Warning => AnsiColor::Yellow,
            Level::Advice => AnsiColor::Cyan,
        };
        self.paint(color.on_default().bold(), text)
    }
}
