use super::{MAX_SCORE, Score};

/// Favours the node on which CPU and memory end up equally full. Each pair is (used, allocatable).
pub fn score(cpu: (i64, i64), memory: (i64, i64)) -> Score {
    let fraction =
        |(used, allocatable): (i64, i64)| (allocatable > 0).then(|| (used as f64 / allocatable as f64).min(1.0));
    let deviation = fraction(cpu).zip(fraction(memory)).map_or(0.0, |(cpu, memory)| ((cpu - memory) / 2.0).abs());
    ((1.0 - deviation) * f64::from(MAX_SCORE)) as Score
}
