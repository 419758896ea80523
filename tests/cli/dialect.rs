//! YAML and JSON as people save them, against what kubectl 1.34 made of each file.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Scratch, array, podfit, repository, text};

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
        ("---\nnote: no object\n", false),
        ("---\napiVersion: v1\nmetadata: {name: b}\nspec: {}\n", false),
    ];
    for (ending, is_accepted) in endings {
        let output = Scratch::new().with("pod.yaml", format!("{pod}{ending}")).run("--fail-on error pod.yaml");
        assert_eq!(output.code, i32::from(!is_accepted), "{ending:?}: {output}");
    }
}
