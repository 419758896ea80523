//! What a taint is for, as far as its name tells.

/// Whether new nodes have such a taint only until an agent on them is ready.
pub fn is_startup_taint(key: &str) -> bool {
    const DOMAINS: [&str; 4] = ["startup-taint.", "ignore-taint.", "status-taint.", "readiness.k8s.io/"];
    const WORDS: [&str; 7] =
        ["startup", "notready", "unready", "readiness", "uninitialized", "initializing", "bootstrap"];
    let name = key.rsplit('/').next().unwrap_or(key).to_lowercase().replace(['-', '_', '.'], "");
    DOMAINS.iter().any(|domain| key.starts_with(domain)) || WORDS.iter().any(|word| name.contains(word))
}

/// Whether some word of a key or a value passes, in lower case. `control-plane` counts as `controlplane`.
pub fn has_word(key: &str, value: &str, passes: impl Fn(&str) -> bool) -> bool {
    let text = format!("{key} {value}").to_lowercase().replace("control-plane", "controlplane");
    text.split(|c: char| !c.is_alphanumeric()).any(passes)
}
