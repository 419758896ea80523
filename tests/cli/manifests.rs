//! Manifests that several modules share.

use serde_json::{Value, json};

use crate::support::Scratch;

pub const HOST: &str = "kubernetes.io/hostname";
pub const ZONE: &str = "topology.kubernetes.io/zone";

/// The `resources` of its containers are on lines 12 and 16, and neither has a limit.
pub const WEB: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: app
        image: web:1
        resources:
          requests: {cpu: 100m, memory: 256Mi}
      - name: proxy
        image: proxy:1
        resources:
          requests: {cpu: 10m, memory: 32Mi}
";

/// A Deployment whose `resources`, on line 12, have no memory limit.
pub fn unlimited(name: &str) -> String {
    format!(
        "apiVersion: apps/v1
kind: Deployment
metadata: {{name: {name}}}
spec:
  selector: {{matchLabels: {{app: web}}}}
  template:
    metadata: {{labels: {{app: web}}}}
    spec:
      containers:
        - name: app
          image: web:1
          resources:
            requests: {{cpu: 500m, memory: 256Mi}}
"
    )
}

pub fn limited(name: &str) -> String {
    unlimited(name) + "            limits: {cpu: 500m, memory: 256Mi}\n"
}

pub fn object(version: &str, kind: &str, name: &str, body: &str) -> String {
    format!("---\napiVersion: {version}\nkind: {kind}\nmetadata: {{name: {name}}}\n{body}\n")
}

/// `pod` holds entries of the pod's spec in flow style, and gets a container unless it has one.
pub fn workload(kind: &str, name: &str, replicas: u32, pod: &str) -> String {
    let containers = if pod.contains("containers:") { "" } else { "containers: [{name: app, image: app}], " };
    let selector = format!("selector: {{matchLabels: {{app: {name}}}}}");
    let (version, fields, restart) = match kind {
        "Pod" => return object("v1", kind, name, &format!("spec: {{{containers}{pod}}}")),
        "Job" => ("batch/v1", format!("parallelism: {replicas}"), "restartPolicy: Never, "),
        "DaemonSet" => ("apps/v1", selector, ""),
        _ => ("apps/v1", format!("replicas: {replicas}, {selector}"), ""),
    };
    let template = format!("{{metadata: {{labels: {{app: {name}}}}}, spec: {{{restart}{containers}{pod}}}}}");
    object(version, kind, name, &format!("spec: {{{fields}, template: {template}}}"))
}

/// A workload whose container has `requests`. `pod` holds further entries of its spec, each followed by a comma.
pub fn requesting(kind: &str, name: &str, replicas: u32, requests: &str, pod: &str) -> String {
    let containers = format!("containers: [{{name: app, image: app, resources: {{requests: {{{requests}}}}}}}]");
    workload(kind, name, replicas, &format!("{pod} {containers}"))
}

pub fn class(name: &str, value: i64, fields: &str) -> String {
    object("scheduling.k8s.io/v1", "PriorityClass", name, &format!("value: {value}\n{fields}"))
}

pub fn list(items: impl IntoIterator<Item = Value>) -> String {
    json!({"apiVersion": "v1", "kind": "List", "items": Value::from_iter(items)}).to_string()
}

/// A project of a config, and of one file that holds the objects.
pub fn project(config: &str, objects: &[String]) -> Scratch {
    Scratch::new().with("podfit.yaml", config).with("all.yaml", objects.concat())
}
