//! Bytes to text, as kubectl decodes them.

const UTF8_BOM: &[u8] = b"\xef\xbb\xbf";

/// How a file was saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf8WithBom,
    Utf16Le,
    Utf16Be,
    /// Some bytes were not valid and became U+FFFD, so the text cannot be saved again.
    Lossy,
}

impl Encoding {
    pub fn decode(mut bytes: Vec<u8>) -> (String, Self) {
        match bytes.as_slice() {
            [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes, Self::Utf16Le),
            [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes, Self::Utf16Be),
            whole if whole.starts_with(UTF8_BOM) => {
                bytes.drain(..UTF8_BOM.len());
                utf8(bytes, Self::Utf8WithBom)
            }
            _ => utf8(bytes, Self::Utf8),
        }
    }

    /// The inverse of [`decode`](Self::decode), where there is one.
    pub fn encode(self, text: &str) -> Option<Vec<u8>> {
        let units = || std::iter::once(0xfeff).chain(text.encode_utf16());
        match self {
            Self::Utf8 => Some(text.as_bytes().to_vec()),
            Self::Utf8WithBom => Some([UTF8_BOM, text.as_bytes()].concat()),
            Self::Utf16Le => Some(units().flat_map(u16::to_le_bytes).collect()),
            Self::Utf16Be => Some(units().flat_map(u16::to_be_bytes).collect()),
            Self::Lossy => None,
        }
    }
}

fn utf8(bytes: Vec<u8>, encoding: Encoding) -> (String, Encoding) {
    match String::from_utf8(bytes) {
        Ok(text) => (text, encoding),
        Err(error) => (String::from_utf8_lossy(error.as_bytes()).into_owned(), Encoding::Lossy),
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16, encoding: Encoding) -> (String, Encoding) {
    let (pairs, rest) = bytes.as_chunks();
    let units: Vec<u16> = pairs.iter().copied().map(unit).collect();
    match String::from_utf16(&units) {
        Ok(text) if rest.is_empty() => (text, encoding),
        _ => (String::from_utf16_lossy(&units), Encoding::Lossy),
    }
}

#[cfg(test)]
mod tests {
    use super::Encoding;

    #[test]
    fn text_survives_every_exact_encoding() {
        for encoding in [Encoding::Utf8, Encoding::Utf8WithBom, Encoding::Utf16Le, Encoding::Utf16Be] {
            let bytes = encoding.encode("name: café 🚀\r\n").unwrap();
            assert_eq!(Encoding::decode(bytes), ("name: café 🚀\r\n".to_owned(), encoding));
        }
    }

    #[test]
    fn latin1_is_read_but_not_written() {
        assert_eq!(Encoding::decode(b"caf\xe9".to_vec()), ("caf\u{fffd}".to_owned(), Encoding::Lossy));
        assert_eq!(Encoding::Lossy.encode("a"), None);
    }
}
