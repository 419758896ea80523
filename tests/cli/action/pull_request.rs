//! The inputs `base` and `comment`.

use super::github::{PULL_REQUEST, REPOSITORY};
use super::runner::{Job, Runner, TOKEN};
use super::{BINARY, ONE_RULE};
use crate::manifests::unlimited;
use crate::support::{Scratch, repository};
use crate::tools::lacks;

/// `main` has a finding, and goes on for three commits after `feature` has left it. That adds a second finding.
fn origin() -> Scratch {
    let mut origin = Scratch::new().with("old.yaml", unlimited("old")).committed();
    origin.git("tag v1");
    origin.git("checkout --quiet -b feature");
    origin = origin.with("new.yaml", unlimited("new")).committed().committed().committed();
    origin.git("checkout --quiet main");
    origin.with("other.yaml", unlimited("other")).committed().committed().committed()
}

fn checkout(origin: &Scratch) -> Scratch {
    let workspace = Scratch::new();
    workspace.git(&format!("clone --quiet --depth=1 --no-tags --branch=feature file://{} .", origin.root().display()));
    workspace
}

fn on_pull_request() -> Runner {
    let mut runner = Runner::new(repository());
    runner.disk.write("event.json", format!(r#"{{"pull_request": {{"number": {PULL_REQUEST}}}}}"#));
    runner.event = vec![
        ("GITHUB_API_URL", runner.github.url.clone()),
        ("GITHUB_BASE_REF", "main".to_owned()),
        ("GITHUB_EVENT_PATH", runner.disk.path("event.json").display().to_string()),
        ("GITHUB_REPOSITORY", REPOSITORY.to_owned()),
    ];
    runner
}

fn run(runner: &Runner, workspace: &Scratch, inputs: &[(&str, &str)]) -> Job {
    let job = runner.run(workspace.root(), &[&[("binary", BINARY), ONE_RULE], inputs].concat());
    assert!(!job.log.contains(TOKEN), "{}", job.log);
    job
}

const COMMENT: [(&str, &str); 2] = [("base", "auto"), ("comment", "true")];

fn lacks_tools() -> bool {
    lacks("curl") || lacks("jq")
}

#[test]
fn a_shallow_checkout_is_deepened_to_any_kind_of_base() {
    let (origin, runner) = (origin(), on_pull_request());
    let commit = origin.git("rev-parse main");
    for base in ["auto", "main", "origin/main", "v1", commit.trim(), "HEAD~3"] {
        let job = run(&runner, &checkout(&origin), &[("base", base)]);
        assert!(
            matches!(job.commands()[..], [only] if only.starts_with("::warning file=new.yaml")),
            "{base}: {}",
            job.log
        );
        assert!(job.code == 1 && job.summary.contains("| Deployment new | added"), "{}", job.summary);
    }
    for base in ["mian", "--upload-pack=touch ran", "$(touch ran)"] {
        let workspace = checkout(&origin);
        let job = run(&runner, &workspace, &[("base", base)]);
        assert!(
            job.code == 2 && job.log.contains("git has no commit named") && !workspace.path("ran").exists(),
            "{}",
            job.log
        );
    }
}

#[test]
fn outside_a_pull_request_auto_checks_everything() {
    let job = run(&Runner::new(repository()), &checkout(&origin()), &[("base", "auto")]);
    assert_eq!(job.outputs["findings"], "2", "{}", job.log);
}

#[test]
fn the_base_itself_does_not_pass_for_the_pull_request() {
    let (workspace, mut runner) = (origin(), on_pull_request());
    runner.event.push(("GITHUB_EVENT_NAME", "pull_request_target".to_owned()));
    runner.event.push(("GITHUB_SHA", workspace.git("rev-parse HEAD").trim().to_owned()));
    let job = run(&runner, &workspace, &[("base", "main")]);
    assert!(job.code == 2 && job.log.contains("the checkout is the base itself"), "{}", job.log);
}

#[test]
fn one_comment_is_kept_up_to_date() {
    if lacks_tools() {
        return;
    }
    let (runner, origin) = (on_pull_request(), origin());
    let (github, workspace) = (&runner.github, checkout(&origin));
    let posted = || {
        run(&runner, &workspace, &COMMENT);
        github.posted()
    };
    std::fs::remove_file(workspace.path("new.yaml")).unwrap();
    assert_eq!(posted(), [""; 0]);

    workspace.write("new.yaml", unlimited("new"));
    let [first] = &posted()[..] else { panic!("not one comment") };
    assert!(first.contains("| Deployment new | added"), "{first}");

    // Somebody's copy of it, and a page of others, come before it.
    github.state().comments.clear();
    (0..120).for_each(|_| github.state().add("User", first));
    github.state().add("Bot", first);
    std::fs::remove_file(workspace.path("new.yaml")).unwrap();
    assert!(matches!(&posted()[..], [only] if only.contains("No changes")));
    workspace.write("podfit.yaml", "pols: []");
    assert!(matches!(&posted()[..], [only] if only.contains("could not run")));
    assert_eq!(github.state().comments[0]["body"], *first);
}

#[test]
fn without_permission_it_says_so_and_keeps_the_summary() {
    if lacks_tools() {
        return;
    }
    let (runner, origin) = (on_pull_request(), origin());
    runner.github.state().is_read_only = true;
    let job = run(&runner, &checkout(&origin), &[COMMENT[0], COMMENT[1], ("fail-on", "never")]);
    assert!(job.code == 0 && job.summary.contains("Deployment new"), "{}", job.log);
    assert!(
        job.commands().iter().any(|it| it.starts_with("::notice") && it.contains("pull-requests: write")),
        "{}",
        job.log
    );
}

#[test]
fn a_long_report_is_cut_to_fit() {
    if lacks_tools() {
        return;
    }
    let runner = on_pull_request();
    let many: Vec<_> = (0..400).map(|number| unlimited(&format!("web-{number}"))).collect();
    run(&runner, &Scratch::new().with("many.yaml", many.join("---\n")), &[COMMENT[1]]);
    assert!(matches!(&runner.github.posted()[..], [only] if only.ends_with("|\n\nThe rest is in the job summary.\n")));
}
