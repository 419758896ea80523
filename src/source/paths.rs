//! Paths as podfit compares and shows them. Nothing here touches the disk.

use std::path::{Component, Path, PathBuf};

/// `path` seen from `base`, with every `.` and `..` resolved.
pub fn absolute(base: &Path, path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for component in base.join(path).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => {
                resolved.pop();
            }
            other => resolved.push(other),
        }
    }
    resolved
}

/// The way from `base` to `path`, both absolute, with `/` on every platform.
pub fn relative(base: &Path, path: &Path) -> String {
    let shared = base.components().zip(path.components()).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        return path.to_string_lossy().replace('\\', "/");
    }
    let up = base.components().skip(shared).map(|_| "..".into());
    let down = path.components().skip(shared).map(|part| part.as_os_str().to_string_lossy());
    let parts: Vec<_> = up.chain(down).collect();
    if parts.is_empty() { ".".to_owned() } else { parts.join("/") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_file_has_one_name() {
        let base = Path::new("/repo/apps");
        for typed in ["web.yaml", "./web.yaml", "../apps/web.yaml", "/repo/apps/web.yaml"] {
            assert_eq!(relative(base, &absolute(base, Path::new(typed))), "web.yaml");
        }
        assert_eq!(relative(base, Path::new("/repo/nodes.yaml")), "../nodes.yaml");
    }
}
