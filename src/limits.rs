//! How much input podfit takes. Each is well above what real clusters and repositories hold.

/// Bytes in one file, or in the output of one renderer.
pub const FILE_BYTES: u64 = 1 << 30;
/// Bytes in the archive of a chart, once it is unpacked. Helm has the same limit.
pub const CHART_BYTES: u64 = 100 << 20;
/// Entries in the archive of a chart.
pub const CHART_FILES: usize = 20_000;
/// Bytes and files in one commit that is downloaded.
pub const COMMIT_BYTES: u64 = 2 << 30;
pub const COMMIT_FILES: usize = 500_000;
/// Sources that one run of `podfit fetch` downloads.
pub const DOWNLOADS: usize = 2_000;
/// Collections nested in one YAML document.
pub const NESTING: usize = 200;
/// Values that aliases may add to one YAML document.
pub const ALIAS_EXPANSION: u64 = 1_000_000;
/// Bytes of a string that count as one more of those values.
pub const BYTES_PER_VALUE: usize = 64;
/// Bytes in one pattern of Flux or Argo CD. globset panics on a pattern that is too large to compile.
pub const PATTERN_BYTES: usize = 4096;
/// Nodes in one inventory, grown pools included.
pub const NODES: u32 = 20_000;
/// Bytes that Flux's variables may add to what one Kustomization builds.
pub const SUBSTITUTED_BYTES: usize = 16 << 20;
/// Pods that one simulation places.
pub const PODS: usize = 500_000;
/// Targets that Flux and Argo CD objects may declare in one run.
pub const DECLARED_TARGETS: usize = 20_000;
/// Applications that one ApplicationSet generates.
pub const GENERATED_APPLICATIONS: usize = 5_000;
/// Bytes that the parameters and the Applications of one ApplicationSet take.
pub const GENERATED_BYTES: usize = 64 << 20;
/// Declarations that lead one to the next.
pub const DECLARATION_DEPTH: usize = 32;
/// Bytes and entries that the render cache keeps between runs.
pub const CACHED_BYTES: u64 = 256 << 20;
pub const CACHED_RENDERS: usize = 10_000;
