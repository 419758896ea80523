//! YAML and JSON as people save them, against what kubectl 1.34 made of each file.

use std::fs;

use serde_json::{Value, json};

use crate::manifests::unlimited;
use crate::support::{Scratch, array, columns, podfit, repository, text};

/// One way to save a text.
type Form<'a> = &'a dyn Fn(&str) -> Vec<u8>;

fn verdicts(report: &Value) -> Vec<String> {
    let verdict = |w: &Value| json!([w["name"], w["rejection"].is_null(), w["qosClass"], w["priority"], w["requests"]]);
    let mut verdicts: Vec<_> =
        array(&report["workloads"]).iter().map(|workload| verdict(workload).to_string()).collect();
    verdicts.sort();
    verdicts
}

#[test]
fn files_are_read_as_kubectl_reads_them() {
    let folder = repository().join("tests/fixtures/dialect");
    for line in fs::read_to_string(folder.join("expected.jsonl")).unwrap().lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let file = text(&case["file"]);
        if case["accepted"] == false {
            let report = podfit(&folder, &format!("check --format json {file}")).json();
            assert!(
                array(&report["findings"]).iter().any(|finding| finding["level"] == "error"),
                "{file} is not refused"
            );
            continue;
        }
        let plain = json!({"apiVersion": "v1", "kind": "List", "items": case["objects"]}).to_string();
        let expected =
            verdicts(&Scratch::new().with("plain.json", plain).run("pods --allow-empty --format json").json());
        let workloads =
            array(&case["objects"]).iter().filter(|object| matches!(text(&object["kind"]), "Pod" | "Deployment"));
        assert_eq!(expected.len(), workloads.count(), "{file}");
        assert_eq!(
            verdicts(&podfit(&folder, &format!("pods --allow-empty --format json {file}")).json()),
            expected,
            "{file}"
        );
    }
}

#[test]
fn the_encoding_of_a_manifest_a_config_or_an_inventory_changes_nothing() {
    let files = [
        ("podfit.yaml", "# Zürich\ninventory: [nodes.yaml]\nrules:\n  bare-pod: off\n"),
        ("nodes.yaml", "pools:\n  - name: small\n    count: 1\n    allocatable: {cpu: 1, memory: 1Gi}\n"),
        (
            "pod.yaml",
            "# café\napiVersion: v1\nkind: Pod\nmetadata: {name: big}\nspec:\n  containers:\n    - name: app\n      image: app\n      resources:\n        limits: {cpu: 2, memory: 1Gi}\n",
        ),
    ];
    let utf16 =
        |text: &str, unit: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect();
    let forms: [Form<'_>; 6] = [
        &|text| text.into(),
        &|text| format!("\u{feff}{text}").into(),
        &|text| text.replace('\n', " \r\n").into(),
        &|text| utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes),
        &|text| utf16(text, u16::to_be_bytes),
        &|text| text.chars().map(|character| character as u8).collect(),
    ];
    let run = |form: Form<'_>| {
        files
            .iter()
            .fold(Scratch::new(), |folder, (name, text)| folder.with(name, form(text)))
            .run("--format short")
            .to_string()
    };
    let plain = run(forms[0]);
    assert!(plain.contains("pod.yaml:10:23: error[request-exceeds-every-node]"), "{plain}");
    forms.iter().for_each(|form| assert_eq!(run(form), plain));
}

/// Each verdict is that of kubectl 1.34.
#[test]
fn the_edges_of_the_dialect_are_kubectls() {
    let pod = "apiVersion: v1\nkind: Pod\nspec: {containers: [{name: a, image: a}]}\nmetadata:\n  name: a\n";
    let endings = [
        ("  annotations: {a: \"it\\'s\"}\n", true),
        ("  annotations: {a: \"C:\\\\/x\"}\n", true),
        ("  annotations: {\n\t\n    a: b}\n", true),
        ("  annotations: {a: \"x\\/y\"}\n", false),
        ("  annotations: {a: \"\\ud83d\\ude00\"}\n", false),
        ("  annotations: {a: http://x/?y}\n", false),
        ("  annotations: {prometheus.io/port: 9090}\n", false),
        ("  namespace: 12\n", false),
        ("\t\n", false),
        ("\t# note\n", false),
        ("  \t\n", false),
        ("   \t\n", true),
        ("  generateName: \"a\"\n   \t\n", false),
        ("  finalizers:\n  -\ta/b\n", false),
        ("  finalizers:\n  - \ta/b\n", false),
        ("  finalizers:\n  - a/b\n   \t\n", true),
        ("  finalizers: [\n\t\"a/b\"\n\t]\n", true),
        ("  annotations:\n    a:\tb\t# c\n", true),
        ("  annotations:\n    a: |\n      \tb\n", false),
        ("  annotations:\n    a: |2\n      \tb\n", true),
        ("  annotations:\n    a: |\n      b\n      \tc\n      -\td\n      \t\n", true),
        ("  annotations:\n    a: |\n      b\n     \t\n", false),
        ("  annotations: {a: !!binary aGl=}\n", true),
        ("  annotations: {a: !!binary aGk}\n", false),
        ("  annotations:\n    a: \u{feff}b\n", true),
        ("  annotations: {a: \u{feff}b}\n", true),
        ("\u{feff}---\n", false),
        ("---\nnote: no object\n", false),
        ("---\napiVersion: v1\nmetadata: {name: b}\nspec: {}\n", false),
    ];
    for (ending, is_accepted) in endings {
        let output = Scratch::new().with("pod.yaml", format!("{pod}{ending}")).run("--fail-on error pod.yaml");
        assert_eq!(output.code, i32::from(!is_accepted), "{ending:?}: {output}");
    }
}

/// The line and the message of each syntax error.
fn syntax_errors(manifest: &str) -> Value {
    let report = Scratch::new().with("in.yaml", manifest).run("in.yaml --select invalid-yaml --format json").json();
    columns(&report["findings"], "line message")
}

const POD: &str = r#""apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": {"containers": []}"#;

#[test]
fn a_trailing_comma_is_refused_only_after_two_json_objects() {
    assert_eq!(syntax_errors(&format!("{{{POD}}}\n{{{POD},}}\n")), json!([]));
    let errors = syntax_errors(&format!("{{{POD}}}\n{{{POD}}}\n{{\n{POD},}}\n"));
    assert!(errors[0][0] == 4 && text(&errors[0][1]).contains("no trailing comma"), "{errors}");
}

#[test]
fn only_a_typed_list_gives_its_items_a_kind() {
    let list = "apiVersion: v1\nkind: List\nitems:\n- metadata: {name: a}\n";
    let errors = syntax_errors(list);
    assert!(errors[0][0] == 4 && text(&errors[0][1]).ends_with("this item of the List has no `kind`"), "{errors}");
    assert_eq!(syntax_errors(&list.replace("List", "PodList")), json!([]));
}

#[test]
fn a_binary_scalar_is_decoded() {
    let pod = "apiVersion: v1\nkind: Pod\nspec: {containers: [{name: a, image: a}]}\nmetadata:\n  name: !!binary |\n    d2\n    Vi\n";
    assert_eq!(Scratch::new().with("pod.yaml", pod).run("pods --format json").json()["workloads"][0]["name"], "web");
}

#[test]
fn a_no_break_space_is_named_on_its_own_line() {
    let start = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n# note\u{a0}: \u{a0}\n";
    for (rest, line) in [
        ("data:\u{a0}\n  a: b\n", 5),
        ("data:\n  a:\u{a0}b\n  c: d\n", 6),
        ("data:\n  a: b\n  c:\u{a0}d\n\n  # e\n  f: g\n", 7),
        ("data:\n  a: b\n\u{a0}\u{a0}c: d\n  e: f\n", 7),
    ] {
        let errors = syntax_errors(&format!("{start}{rest}"));
        assert!(errors[0][0] == line && text(&errors[0][1]).contains("no-break space (U+00A0)"), "{rest}{errors}");
    }
    let errors = syntax_errors(&format!("{start}data: a: b\n"));
    assert!(errors[0][0] == 5 && !text(&errors[0][1]).contains("no-break"), "{errors}");
}

#[test]
fn a_workload_is_checked_despite_a_stray_tab() {
    let folder = Scratch::new().with("web.yaml", format!("{}  \t\n", unlimited("web")));
    assert_eq!(folder.run("web.yaml --format json").rules(), ["memory-limit-missing", "invalid-yaml"]);
}

#[test]
fn a_fence_and_a_tab_are_named() {
    for (manifest, line, cause) in [
        ("```yaml\napiVersion: v1\nkind: Pod\n```\n", 1, "Markdown code block"),
        ("apiVersion: v1\nkind: Pod\nmetadata:\n\tname: a\n", 4, "indent with spaces"),
    ] {
        let errors = syntax_errors(manifest);
        assert!(errors[0][0] == line && text(&errors[0][1]).contains(cause), "{errors}");
    }
}

const POOL: &str = "{name: a, count: 1, allocatable: {cpu: 1, memory: 1Gi}}";

#[test]
fn podfits_own_files_take_merge_keys_and_keep_text_as_written() {
    let pools = "\
pools:
  - &base {name: a, count: 1, provider: eks, instanceType: m5.large, spot: yes}
  - <<: *base
    name: off
    spot: no
    labels: {version: 1.40, n: off, no: n, y: 010, on: 010}
";
    for (file, options) in [("podfit.yaml", ""), ("nodes.yaml", "--inventory nodes.yaml")] {
        let report = Scratch::new().with(file, pools).run(&format!("nodes --format json {options}")).json();
        let [spot, plain] = array(&report["nodes"]) else { panic!("{report}") };
        let capacity = |node: &Value| node["labels"]["eks.amazonaws.com/capacityType"].clone();
        assert_eq!([capacity(spot), capacity(plain)], ["SPOT", "ON_DEMAND"]);
        assert_eq!(plain["name"], "off-1");
        let labels = ["version", "n", "no", "y", "on"].map(|key| text(&plain["labels"][key]));
        assert_eq!(labels, ["1.40", "off", "n", "010", "010"]);
    }
}

#[test]
fn podfits_own_files_take_the_tabs_of_yaml_1_2() {
    for (file, options) in [("podfit.yaml", ""), ("nodes.yaml", "--inventory nodes.yaml")] {
        let output = Scratch::new().with(file, format!("pools:\n-\t{POOL}\n  \t\n")).run(&format!("nodes {options}"));
        assert_eq!(output.code, 0, "{output}");
    }
}

#[test]
fn a_baseline_takes_merge_keys() {
    let baseline =
        "version: 1\nfindings:\n- &first {file: a.yaml, rule: invalid-yaml, level: error}\n- {<<: *first, file: off}\n";
    let broken = "apiVersion: v1\nkind: a: b\n";
    let folder = Scratch::new().with("a.yaml", broken).with("off", broken).with("accepted", baseline);
    let output = folder.run("a.yaml off --baseline accepted");
    assert!(output.code == 0 && output.stdout.contains("Baselined (2 findings)"), "{output}");
}

#[test]
fn an_empty_list_or_mapping_may_be_left_blank() {
    let config = format!("exclude:\nrules:\nknown:\nnamespace:\nbaseline: ~\npools: [{POOL}]\n");
    assert_eq!(Scratch::new().with("podfit.yaml", config).run("nodes").code, 0);
}

#[test]
fn an_error_in_the_config_stands_at_its_own_key() {
    let base = format!("pools:\n- &base {POOL}\n");
    let cases = [
        ("namespace: typo\nrules:\n  typo: off\n".to_owned(), "3:3", "no rule is named `typo`"),
        ("exclude: [typo]\noverrides:\n- rules: {}\n- rules: {typo: off}\n".to_owned(), "4:11", "no rule is named"),
        ("exclude: [absent]\nbaseline: absent\n".to_owned(), "2:11", "cannot read absent"),
        ("namespace: &name shop\ncomplete: *name\n".to_owned(), "2:1", "complete: invalid type"),
        ("complete:\nfailOn: error\n".to_owned(), "1:1", "complete: invalid type"),
        ("complete: 'yes'\n".to_owned(), "1:11", "expected a boolean"),
        ("known: []\n".to_owned(), "1:8", "known: invalid type: sequence"),
        (format!("{base}- <<: *base\n  name: b\n  cuont: 2\n"), "5:3", "pools[1]: unknown key `cuont`"),
        (format!("{base}- <<: *base\n  name: b\n  spot: maybe\n"), "5:9", "pools[1].spot: invalid type"),
        (format!("{base}- name: b\n  <<: *base\n"), "3:3", "the `<<` after it sets the same key"),
        ("known: &none {}\npools:\n- <<: *none\n  name: b\n".to_owned(), "3:3", "pools[0]: missing field `count`"),
    ];
    for (config, place, message) in cases {
        let output = Scratch::new().with("podfit.yaml", &config).run("--allow-empty");
        let says = |words: &str| output.stderr.contains(words);
        assert!(output.code == 2 && says(&format!("podfit.yaml:{place}]")) && says(message), "{config}{output}");
    }
}
