mod limits;
pub mod manifest;
pub mod quantity;
pub mod source;
pub mod words;
pub mod yaml;
