use super::{ONE_RULE, many_unlimited};
use crate::support::Scratch;

#[test]
fn findings_beyond_the_allowance_are_counted() {
    let output = Scratch::new().with("web.yaml", many_unlimited(13)).run(&format!("{ONE_RULE} --format github"));
    assert_eq!(output.stdout.lines().filter(|line| line.starts_with("::warning ")).count(), 13);
    assert!(output.stdout.contains("In the log only (3 findings)"), "{output}");
}

#[test]
fn a_clean_run_says_what_was_not_judged() {
    let output = Scratch::new().with("web.yaml", super::limited("web")).run(&format!("{ONE_RULE} --format github"));
    assert!(output.stdout.starts_with("No findings in 1 workload"), "{output}");
    assert!(output.stdout.contains("Fit not checked (1 workload)"), "{output}");
}

#[cfg(unix)]
#[test]
fn a_name_cannot_make_a_command() {
    let project = super::hostile();
    // A link that leads nowhere is skipped, and so named in the summary.
    std::os::unix::fs::symlink("absent", project.path("##[error]\n::error::.yaml")).unwrap();
    let output = project.run(&format!("{ONE_RULE} --format github"));
    let (command, summary) = output.stdout.split_once('\n').unwrap();
    let (properties, message) = command.strip_prefix("::warning ").unwrap().split_once("::").unwrap();
    let keys: Vec<_> = properties.split(',').map(|property| property.split_once('=').unwrap().0).collect();
    assert_eq!(keys, ["file", "line", "endLine", "col", "endColumn", "title"]);
    assert!(properties.starts_with("file=%3A%3Aerror%3A%3Aa%2C 100%25 "), "{properties}");
    assert!(message.contains("a, 100%25 ") && !message.contains("##["), "{message}");
    assert!(summary.contains("Skipped ##\\[error]\\n::error::.yaml"), "{summary}");
    assert!(summary.lines().all(|line| !line.trim_start().starts_with("::") && !line.contains("##[")), "{summary}");
}
