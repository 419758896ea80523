use super::{FORMATS, ONE_RULE, shop, unlimited};
use crate::support::Scratch;

#[test]
fn one_run_writes_every_format_without_colour() {
    let shop = shop();
    let outputs = FORMATS.map(|format| format!("--output {format}=as={format}")).join(" ");
    let output = shop.run(&format!("{ONE_RULE} --color always {outputs}"));
    assert!(output.code == 1 && output.stdout.contains('\u{1b}'), "{output}");
    for format in FORMATS {
        assert_eq!(shop.read(&format!("as={format}")), shop.run(&format!("{ONE_RULE} --format {format}")).stdout);
    }
}

#[test]
fn an_earlier_report_in_the_folder_is_replaced_and_adds_no_finding() {
    let shop = shop();
    let arguments = "--format json --output json=a.json --output gitlab=b.json --output sarif=c.json";
    let (first, second) = (shop.run(arguments), shop.run(arguments));
    assert_eq!(second.code, 1, "{second}");
    assert_eq!(second.rules(), first.rules());
}

#[test]
fn an_input_is_never_overwritten() {
    let pod = r#"{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": {"containers": []}}"#;
    let project = Scratch::new()
        .with("web.yaml", unlimited("web"))
        .with("pod.json", pod)
        .with("settings", "failOn: error\n")
        .with("nodes", "pools: [{name: a, count: {min: 0, max: 1}, allocatable: {cpu: 1, memory: 1Gi}}]\n");
    for file in ["web.yaml", "./pod.json", "settings", "nodes"] {
        let before = project.read(file);
        let output = project.run(&format!("--config settings --inventory nodes --output json={file}"));
        assert!(output.code == 2 && output.stderr.contains("would overwrite an input"), "{file}: {output}");
        assert_eq!(project.read(file), before);
    }
}

#[cfg(unix)]
#[test]
fn an_input_is_not_overwritten_through_a_link() {
    let project = Scratch::new().with("web.yaml", unlimited("web"));
    std::os::unix::fs::symlink("web.yaml", project.path("report")).unwrap();
    assert_eq!(project.run("--output json=report").code, 2);
    assert_eq!(project.read("web.yaml"), unlimited("web"));
}

#[test]
fn a_file_that_cannot_be_written_fails_the_run_and_costs_no_other_report() {
    let shop = shop();
    let output = shop.run(&format!("{ONE_RULE} --output sarif=absent/report --output junit=report.xml"));
    assert!(output.code == 2 && output.stderr.contains("cannot write absent/report: "), "{output}");
    assert!(output.stdout.contains("memory-limit-missing") && shop.read("report.xml").contains("<failure"));
}

#[test]
fn a_bad_argument_is_explained() {
    let shop = shop();
    for (arguments, explanation) in [
        ("--output report.sarif", "write a format and a file"),
        ("--output sarif=", "write a format and a file"),
        ("--output serif=report", "did you mean `sarif`?"),
        ("--output pdf=report", "choose from human, short, json"),
        ("--output json=-", "`--format json` prints to standard output"),
        ("--output json=report --output sarif=./report", "two reports name it"),
    ] {
        let output = shop.run(arguments);
        assert!(output.code == 2 && output.stderr.contains(explanation), "{arguments}: {output}");
        assert!(!shop.path("report").exists());
    }
}
