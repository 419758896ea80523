//! What must hold for every input, tried on seeded random ones.

use std::collections::BTreeMap;

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::manifests::list;
use crate::support::{Scratch, array, command, finish, seeded, text};

/// Millicores, mebibytes and priority.
type Ask = (i64, i64, i64);

fn ask() -> impl Strategy<Value = Ask> {
    (1..=15_i64, 1..=16_i64, 0..4_i64).prop_map(|(cpu, memory, priority)| (cpu * 100, memory * 128, priority * 100))
}

fn pod(name: &str, (cpu, memory, priority): Ask) -> Value {
    let resources = json!({"requests": {"cpu": format!("{cpu}m"), "memory": format!("{memory}Mi")}});
    let containers = json!([{"name": "app", "image": "app", "resources": resources}]);
    let spec = json!({"priorityClassName": format!("p{priority}"), "containers": containers});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "labels": {"app": name}}, "spec": spec})
}

fn deployment(name: &str, ask: Ask, replicas: usize) -> Value {
    let pod = pod(name, ask);
    let template = json!({"metadata": {"labels": {"app": name}}, "spec": pod["spec"]});
    let spec = json!({"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": template});
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec})
}

/// Nodes of 2 CPUs and 4Gi, and the classes that [`ask`] names.
fn cluster(nodes: usize) -> Scratch {
    let known = "known: {priorityClasses: {p0: 0, p100: 100, p200: 200, p300: 300}}";
    let pools =
        format!("pools: [{{name: n, count: {nodes}, allocatable: {{cpu: 2, memory: 4Gi, pods: 6}}, zones: [a, b]}}]");
    Scratch::new().with("podfit.yaml", format!("{known}\n{pools}\n"))
}

fn deployments(prefix: &str, asks: &[(Ask, usize)]) -> String {
    let each =
        asks.iter().enumerate().map(|(index, &(ask, replicas))| deployment(&format!("{prefix}{index}"), ask, replicas));
    list(each)
}

fn wave() -> impl Strategy<Value = Vec<(Ask, usize)>> {
    prop::collection::vec((ask(), 1..5_usize), 1..6)
}

/// Block YAML, flow YAML and JSON of one value.
fn spellings(object: &Value) -> [String; 3] {
    let unquoted_keys = object.to_string().replace("\":", ": ").replace("{\"", "{").replace(",\"", ", ");
    [serde_yaml::to_string(object).unwrap(), unquoted_keys, serde_json::to_string_pretty(object).unwrap()]
}

fn amount() -> impl Strategy<Value = Value> {
    prop_oneof![
        "[0-9]{1,4}(m|Mi|Gi|G|GB|e3)".prop_map(Value::from),
        (0..5000_i64).prop_map(Value::from),
        (0..40_i32).prop_map(|quarters| Value::from(f64::from(quarters) / 4.0)),
    ]
}

fn sized_pod() -> impl Strategy<Value = Value> {
    let amounts = || prop::collection::btree_map(prop_oneof![Just("cpu"), Just("memory")], amount(), 0..3);
    let container =
        (amounts(), amounts()).prop_map(|(requests, limits)| json!({"requests": requests, "limits": limits}));
    prop::collection::vec(container, 1..4).prop_map(|blocks| {
        let each = blocks.iter().enumerate().map(|(index, block)| json!({"name": format!("c{index}"), "image": "é", "resources": block}));
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "x"}, "spec": {"containers": each.collect::<Vec<_>>()}})
    })
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn no_node_is_overcommitted_and_every_victim_ranks_lower(nodes in 1..5_usize, old in wave(), new in wave()) {
        let folder = cluster(nodes).with("old.json", deployments("old", &old)).with("new.json", deployments("new", &new));
        let report = folder.run("simulate --format json --running old.json new.json").json();
        let ask_of = |pod: &str| {
            let name = pod.trim_start_matches("default/").split('-').next().unwrap();
            (if name.starts_with("old") { &old } else { &new })[name[3..].parse::<usize>().unwrap()].0
        };
        let mut loads: BTreeMap<&str, (i64, i64, i64)> = BTreeMap::new();
        for pod in array(&report["pods"]) {
            let (cpu, memory, priority) = ask_of(text(&pod["name"]));
            if let Some(node) = pod["node"].as_str() {
                let load = loads.entry(node).or_default();
                *load = (load.0 + cpu, load.1 + memory, load.2 + 1);
            }
            prop_assert!(array(&pod["victims"]).iter().all(|victim| ask_of(text(victim)).2 < priority), "{pod}");
        }
        prop_assert!(!loads.is_empty());
        prop_assert!(loads.values().all(|&(cpu, memory, pods)| cpu <= 2000 && memory <= 4096 && pods <= 6), "{loads:?}");
    }

    #[test]
    fn no_victim_is_superfluous(residents in prop::collection::vec(ask(), 2..6), (cpu, memory, _) in ask()) {
        let bound = residents.iter().enumerate().map(|(index, &(cpu, memory, priority))| {
            let mut resident = pod(&format!("r{index}"), (cpu, memory, priority.min(200)));
            resident["spec"]["nodeName"] = json!("n-1");
            resident
        });
        let objects: Vec<_> = bound.chain([pod("probe", (cpu, memory, 300))]).collect();
        let report = cluster(1).with("all.json", list(objects.clone())).run("simulate --format json").json();
        let probe = &report["pods"][0];
        let victims: Vec<usize> = array(&probe["victims"]).iter().map(|name| text(name)["default/r".len()..].parse().unwrap()).collect();
        let fits_sparing = |spared: Option<usize>| {
            let staying = residents.iter().enumerate().filter(|(index, _)| !victims.contains(index) || Some(*index) == spared);
            let (cpu, memory) = staying.fold((cpu, memory), |total, (_, ask)| (total.0 + ask.0, total.1 + ask.1));
            cpu <= 2000 && memory <= 4096
        };
        prop_assert!(probe["node"] == "n-1" && fits_sparing(None), "{probe}");
        prop_assert!(victims.iter().all(|&victim| !fits_sparing(Some(victim))), "{probe}");
    }

    #[test]
    fn every_spelling_of_an_object_gets_the_same_verdicts(object in sized_pod()) {
        let verdicts = spellings(&object).map(|spelling| {
            let folder = Scratch::new().with("pod.yaml", spelling);
            let (pod, mut rules) = (&folder.run("pods --format json").json()["workloads"][0], folder.run("--advice --format json").rules());
            rules.sort();
            json!([pod["rejection"].is_null(), pod["qosClass"], pod["requests"], pod["limits"], rules])
        });
        prop_assert!(verdicts[0] == verdicts[1] && verdicts[1] == verdicts[2], "{verdicts:#?}");
    }

    #[test]
    fn every_place_lies_inside_its_file(
        object in sized_pod(),
        style in 0..3_usize,
        damage in prop::collection::vec((any::<prop::sample::Index>(), "[\\[\\]{}:,&*#'\"|>é\t\n -]"), 0..3),
    ) {
        let mut characters: Vec<String> = spellings(&object)[style].chars().map(String::from).collect();
        damage.into_iter().for_each(|(at, character)| *at.get_mut(&mut characters) = character);
        let content = characters.concat();
        let lines: Vec<_> = content.split('\n').collect();
        let folder = Scratch::new().with("pod.yaml", &content);
        for finding in array(&folder.run("--advice --allow-empty --format json pod.yaml").json()["findings"]) {
            let related = array(&finding["related"]).iter().map(|other| (&other["line"], &other["column"]));
            for (line, column) in related.chain([(&finding["line"], &finding["column"]), (&finding["endLine"], &finding["endColumn"])]) {
                let length = lines.get(line.as_u64().unwrap() as usize - 1).map(|line| line.chars().count() as u64);
                prop_assert!(length.is_some_and(|length| (1..=length + 1).contains(&column.as_u64().unwrap())), "{finding}");
            }
        }
        prop_assert!(folder.run("--advice --allow-empty pod.yaml").code <= 1);
    }
}

proptest! {
    #![proptest_config(seeded(5))]

    /// Large enough that reading, admission and the what-ifs are all shared among threads.
    #[test]
    fn the_number_of_threads_changes_nothing(asks in prop::collection::vec((ask(), 1..3_usize), 520..540)) {
        let folder = cluster(300).with("all.json", deployments("app", &asks));
        for arguments in [["check", "--advice"], ["simulate", "--fail=n-1"]] {
            let run = |threads| {
                let mut command = command(folder.root());
                finish(command.args(arguments).args(["--format", "json"]).env("RAYON_NUM_THREADS", threads), b"").json()
            };
            prop_assert!(run("1") == run("5"), "{arguments:?}");
        }
    }
}
