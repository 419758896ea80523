use std::fs;

use serde_json::{Value, json};

use super::{ONE_RULE, limited, shop};
use crate::support::{Output, Scratch, array, podfit, repository, text};

fn validate(log: &Value) -> Result<(), String> {
    let schema = fs::read(repository().join("tests/fixtures/sarif/sarif-schema-2.1.0.json")).unwrap();
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.enable_format_assertions();
    compiler.add_resource("urn:sarif", serde_json::from_slice(&schema).unwrap()).unwrap();
    let index = compiler.compile("urn:sarif", &mut schemas).unwrap();
    schemas.validate(log, index).map_err(|error| format!("{error:#}"))
}

/// The only run of a log that the schema and GitHub's code scanning both accept.
fn accepted(output: &Output) -> Value {
    let log = output.json();
    validate(&log).unwrap_or_else(|error| panic!("{error}"));
    assert!(!text(&log["$schema"]).is_empty());
    let [run] = array(&log["runs"]) else { panic!("not one run") };
    assert_eq!(run["columnKind"], "unicodeCodePoints");
    let rules = array(&run["tool"]["driver"]["rules"]);
    for rule in rules {
        for description in ["shortDescription", "fullDescription"] {
            assert!((1..=1024).contains(&text(&rule[description]["text"]).chars().count()), "{rule}");
        }
        assert!(text(&rule["help"]["text"]).contains("## Why"), "{rule}");
    }
    for result in array(&run["results"]) {
        assert_eq!(rules[result["ruleIndex"].as_u64().unwrap() as usize]["id"], result["ruleId"]);
        assert_eq!(result["partialFingerprints"].as_object().unwrap().keys().collect::<Vec<_>>(), ["podfit/v1"]);
        let message = text(&result["message"]["text"]);
        for related in array(&result["relatedLocations"]) {
            assert!(message.contains(&format!("]({})", related["id"])), "{result}");
        }
        let place = &result["locations"][0]["physicalLocation"];
        assert!(!text(&place["artifactLocation"]["uri"]).starts_with(['/', '.']), "{result}");
        let [line, end_line, column, end_column] =
            ["startLine", "endLine", "startColumn", "endColumn"].map(|key| place["region"][key].as_u64().unwrap());
        assert!(line == end_line && column <= end_column, "{result}");
    }
    run.clone()
}

#[test]
fn the_shop_has_a_result_of_each_level() {
    let run = accepted(&shop().run(&format!("{ONE_RULE} --format sarif")));
    snapshot!("format-sarif-results", format!("{:#}", run["results"]));
    let notes = array(&run["invocations"][0]["toolExecutionNotifications"]);
    assert!(notes.iter().any(|note| text(&note["message"]["text"]).starts_with("Priority unknown")), "{notes:?}");
}

#[test]
fn the_findings_of_many_rules_are_accepted() {
    for folder in ["incidents", "dialect"] {
        let output = podfit(repository(), &format!("tests/fixtures/{folder} --advice --format sarif"));
        assert!(!array(&accepted(&output)["results"]).is_empty());
    }
}

#[test]
fn a_clean_run_has_no_results() {
    let output = Scratch::new().with("web.yaml", limited("web")).run(&format!("{ONE_RULE} --format sarif"));
    assert_eq!(accepted(&output)["results"], json!([]));
}

#[test]
fn the_schema_refuses_a_wrong_log() {
    let mut log = shop().run(&format!("{ONE_RULE} --format sarif")).json();
    log["runs"][0]["results"][0]["level"] = json!("advice");
    assert!(validate(&log).unwrap_err().contains("/runs/0/results/0/level"));
}

#[cfg(unix)]
#[test]
fn names_stay_text() {
    let run = accepted(&super::hostile().run(&format!("{ONE_RULE} --format sarif")));
    let result = &run["results"][0];
    let uri = text(&result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]);
    assert!(uri.starts_with("%3A%3Aerror%3A%3Aa%2C%20100%25%20%23%23") && uri.ends_with("%C3%A9.yaml"), "{uri}");
    assert!(text(&result["message"]["text"]).contains("[x] (y) {{0}}"), "{result}");
}
