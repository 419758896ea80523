//! Claims, volumes and classes, in the shapes that the recorded cases and the rules' pages lack.

use serde_json::{Value, json};

use crate::manifests::{HOST, ZONE};
use crate::support::{Output, Scratch, array, columns, text};

const TWO_ZONES: &str = "pools: [{name: pool, count: 2, zones: [a, b], allocatable: {cpu: 4, memory: 8Gi}}]";
const FOUR_NODES: &str = "pools: [{name: pool, count: 4, zones: [a, b], allocatable: {cpu: 4, memory: 8Gi}}]";
const RECREATE: &str = "strategy: {type: Recreate}";
const EBS: &str = "provisioner: ebs.csi.aws.com";
const EBS_WAITS: &str = "provisioner: ebs.csi.aws.com, volumeBindingMode: WaitForFirstConsumer";
const BY_HAND: &str = "provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer";

/// `base` with the keys of `fields`, which is the inside of a flow mapping.
fn with(mut base: Value, fields: &str) -> Value {
    let more: serde_json::Map<String, Value> = serde_yaml::from_str(&format!("{{{fields}}}")).unwrap();
    base.as_object_mut().unwrap().extend(more);
    base
}

fn object(version: &str, kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": version, "kind": kind, "metadata": {"name": name}, "spec": spec})
}

fn class(fields: &str) -> Value {
    with(json!({"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "disk"}}), fields)
}

fn claim_spec(fields: &str) -> Value {
    let size = json!({"requests": {"storage": "10Gi"}});
    with(json!({"storageClassName": "disk", "accessModes": ["ReadWriteOnce"], "resources": size}), fields)
}

fn claim(name: &str, fields: &str) -> Value {
    object("v1", "PersistentVolumeClaim", name, claim_spec(fields))
}

fn volume(name: &str, fields: &str) -> Value {
    let spec = json!({"storageClassName": "disk", "accessModes": ["ReadWriteOnce"], "capacity": {"storage": "10Gi"}});
    object("v1", "PersistentVolume", name, with(spec, fields))
}

fn confined(key: &str, value: &str) -> String {
    let term = format!("{{matchExpressions: [{{key: {key}, operator: In, values: [{value}]}}]}}");
    format!("nodeAffinity: {{required: {{nodeSelectorTerms: [{term}]}}}}")
}

fn local(name: &str, host: &str) -> Value {
    volume(name, &format!("local: {{path: /mnt}}, {}", confined(HOST, host)))
}

fn zonal(name: &str, key: &str, zone: &str) -> Value {
    volume(name, &format!("csi: {{driver: ebs.csi.aws.com, volumeHandle: {name}}}, {}", confined(key, zone)))
}

fn template(app: &str, claims: &[&str], fields: &str) -> Value {
    let volumes: Vec<_> =
        claims.iter().map(|name| json!({"name": name, "persistentVolumeClaim": {"claimName": name}})).collect();
    let mounts: Vec<_> = claims.iter().map(|name| json!({"name": name, "mountPath": format!("/{name}")})).collect();
    let container =
        json!({"name": "app", "image": "app", "resources": {"limits": {"memory": "128Mi"}}, "volumeMounts": mounts});
    json!({"metadata": {"labels": {"app": app}}, "spec": with(json!({"containers": [container], "volumes": volumes}), fields)})
}

fn deployment(claims: &[&str], fields: &str, pod: &str) -> Value {
    let spec = json!({"selector": {"matchLabels": {"app": "web"}}, "template": template("web", claims, pod)});
    object("apps/v1", "Deployment", "web", with(spec, fields))
}

fn job(name: &str, pod: &str) -> Value {
    object(
        "batch/v1",
        "Job",
        name,
        json!({"template": template(name, &["data"], &format!("restartPolicy: Never, {pod}"))}),
    )
}

fn stateful_set(replicas: u32, claim: &str, pod: &str) -> Value {
    let spec = json!({
        "replicas": replicas,
        "selector": {"matchLabels": {"app": "db"}},
        "template": template("db", &[], pod),
        "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim_spec(claim)}],
    });
    object("apps/v1", "StatefulSet", "db", spec)
}

fn ephemeral() -> String {
    format!("volumes: [{}]", json!({"name": "tmp", "ephemeral": {"volumeClaimTemplate": {"spec": claim_spec("")}}}))
}

fn quota(hard: &str) -> Value {
    object("v1", "ResourceQuota", "storage", json!({"hard": with(json!({}), hard)}))
}

fn run(config: &str, objects: &[Value], arguments: &str) -> Output {
    let documents: Vec<_> = objects.iter().map(|object| serde_yaml::to_string(object).unwrap()).collect();
    Scratch::new().with("podfit.yaml", config).with("all.yaml", documents.join("---\n")).run(arguments)
}

/// Each finding, as `level rule`.
#[track_caller]
fn assert_findings(config: &str, objects: &[Value], expected: &[&str]) {
    let report = run(config, objects, "check --format json").json();
    let found = array(&report["findings"]).iter().map(|it| format!("{} {}", text(&it["level"]), text(&it["rule"])));
    assert_eq!(found.collect::<Vec<_>>(), expected, "{:#}", report["findings"]);
}

fn simulate(config: &str, objects: &[Value], options: &str) -> Value {
    run(config, objects, &format!("simulate --format json {options}")).json()
}

#[test]
fn a_drained_pod_follows_its_disk_within_the_zone() {
    let answer = simulate(FOUR_NODES, &[class(EBS_WAITS), stateful_set(1, "", "")], "--drain pool-1");
    assert_eq!(columns(&answer["disrupted"], "outcome to"), json!([["moved", "pool-3"]]));
}

#[test]
fn a_pool_grows_in_the_zone_of_the_disk() {
    let pools = "pools: [{name: pool, count: {min: 2, max: 4}, zones: [a, b], allocatable: {cpu: 4, memory: 8Gi}}]";
    let objects = [class(EBS_WAITS), stateful_set(2, "", "")];
    let answer = simulate(pools, &objects, "--drain pool-2");
    assert_eq!(columns(&answer["disrupted"], "outcome to"), json!([["moved", "pool-3"]]));
    assert_eq!(simulate(pools, &objects, "--drain pool-2 --drain pool-1")["nodes"].as_array().unwrap().len(), 4);
}

#[test]
fn only_a_zonal_disk_holds_its_pod() {
    let regional = "provisioner: pd.csi.storage.gke.io, parameters: {replication-type: regional-pd}";
    for (fields, outcome) in [
        (EBS, "pending"),
        ("provisioner: kubernetes.io/gce-pd", "pending"),
        (regional, "moved"),
        ("provisioner: efs.csi.aws.com", "moved"),
    ] {
        let answer = simulate(TWO_ZONES, &[class(fields), stateful_set(1, "", "")], "--drain pool-1");
        assert_eq!(answer["disrupted"][0]["outcome"], outcome, "{fields}");
    }
    let answer = simulate(TWO_ZONES, &[class(EBS_WAITS), deployment(&[], "", &ephemeral())], "--drain pool-1");
    assert_eq!(answer["disrupted"][0]["outcome"], "moved");
}

#[test]
fn the_clouds_own_classes_are_known() {
    let rows = [
        ("gke", "e2-standard-4", "us-central1-a, us-central1-b", "storageClassName: null", "pending", false),
        ("aks", "Standard_D4s_v5", "eastus-1, eastus-2", "storageClassName: null", "moved", false),
        ("eks", "m5.xlarge", "us-east-1a, us-east-1b", "storageClassName: gp2", "pending", false),
        ("eks", "m5.xlarge", "us-east-1a, us-east-1b", "storageClassName: null", "moved", true),
    ];
    for (provider, machine, zones, fields, outcome, is_in_doubt) in rows {
        let pools = format!(
            "pools: [{{name: pool, count: 2, provider: {provider}, instanceType: {machine}, zones: [{zones}]}}]"
        );
        let answer = simulate(&pools, &[stateful_set(1, fields, "")], "--drain pool-1");
        assert_eq!(answer["disrupted"][0]["outcome"], outcome, "{provider}, {fields}");
        assert_eq!(answer["volumesNotJudged"].is_array(), is_in_doubt, "{provider}, {fields}");
    }
}

#[test]
fn what_is_not_in_the_input_is_placed_and_said() {
    let rows = [
        (vec![], "a claim is not in the input"),
        (vec![claim("data", "")], "the StorageClass of a claim is not in the input"),
        (vec![claim("data", "volumeName: elsewhere")], "the volume of a claim is not in the input"),
        (vec![claim("data", ""), class(BY_HAND)], "the volume of a claim is not in the input"),
        (vec![claim("data", ""), class("provisioner: csi.example.com")], "which nodes can reach"),
        (vec![claim("data", ""), class(BY_HAND), local("pv", "a-real-host")], "node names or labels"),
        (vec![claim("data", "resources: {requests: {storage: '${SIZE}'}}"), class(EBS)], "placeholder"),
    ];
    for (mut objects, reason) in rows {
        objects.push(deployment(&["data"], RECREATE, ""));
        let answer = simulate(TWO_ZONES, &objects, "");
        assert_eq!(answer["pods"][0]["node"], "pool-1", "{reason}");
        assert!(text(&answer["volumesNotJudged"][0]["reason"]).contains(reason), "{answer:#}");
        let report = run(TWO_ZONES, &objects, "check");
        assert!(report.code == 0 && report.stdout.contains("Volumes not judged (1 workload)"), "{report}");
    }
}

#[test]
fn one_replica_without_a_volume_does_not_hold_back_the_next() {
    let objects =
        [class(BY_HAND), claim("data-db-0", "volumeName: gone"), local("one", "pool-1"), stateful_set(3, "", "")];
    let answer = simulate(TWO_ZONES, &objects, "--complete");
    assert_eq!(columns(&answer["pods"], "name node"), json!([["db-0", null], ["db-1", "pool-1"], ["db-2", null]]));
    assert!(text(&answer["pods"][0]["message"]).contains("unbound immediate"));
    assert!(text(&answer["pods"][2]["message"]).contains("didn't find available persistent volumes"));
}

#[test]
fn claims_are_numbered_from_the_first_ordinal() {
    let mut set = stateful_set(1, "", "");
    set["spec"]["ordinals"] = json!({"start": 5});
    let objects = [zonal("pv", ZONE, "b"), claim("data-db-5", "volumeName: pv"), set];
    assert_eq!(simulate(TWO_ZONES, &objects, "")["pods"][0]["node"], "pool-2");
}

#[test]
fn an_update_that_cannot_attach_its_volume_stalls() {
    let outcome = |modes| {
        let objects = [claim("data", modes), deployment(&["data"], "", "")];
        simulate(TWO_ZONES, &objects, "--rollout")["rollouts"][0]["outcome"].clone()
    };
    assert_eq!([outcome(""), outcome("accessModes: [ReadWriteMany]")], ["pending", "proceeds"]);
}

#[test]
fn a_lost_node_strands_a_pod_with_a_zonal_disk_and_not_one_with_a_local_volume() {
    let stranded = &["warning node-loss-strands-pods"];
    assert_findings(TWO_ZONES, &[class(EBS_WAITS), claim("data", ""), deployment(&["data"], RECREATE, "")], stranded);
    assert_findings(TWO_ZONES, &[class(EBS_WAITS), stateful_set(2, "", "")], stranded);
    assert_findings(FOUR_NODES, &[class(EBS_WAITS), stateful_set(2, "", "")], &[]);
    assert_findings(
        TWO_ZONES,
        &[class(BY_HAND), local("one", "pool-1"), local("two", "pool-2"), stateful_set(2, "", "")],
        &[],
    );
    let node_local = class("provisioner: rancher.io/local-path, volumeBindingMode: WaitForFirstConsumer");
    assert_findings(TWO_ZONES, &[node_local, claim("data", ""), deployment(&["data"], "", "")], &[]);
}

#[test]
fn pods_share_a_claim_safely_only_on_one_node() {
    let shared = &["warning rwo-claim-shared"];
    let beside_web = format!(
        "affinity: {{podAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: \
         [{{topologyKey: {HOST}, labelSelector: {{matchLabels: {{app: web}}}}}}]}}}}"
    );
    let (data, web) = (claim("data", ""), deployment(&["data"], RECREATE, ""));
    assert_findings("", &[data.clone(), web.clone(), job("backup", "")], shared);
    assert_findings("", &[data.clone(), web, job("backup", &beside_web)], &[]);
    assert_findings("", &[data.clone(), job("fill", ""), job("read", "")], &[]);
    assert_findings("", &[data.clone(), deployment(&["data"], "replicas: 2", &beside_web)], &[]);
    assert_findings("", &[data.clone(), deployment(&["data"], "", &format!("nodeSelector: {{{HOST}: a}}"))], &[]);
    assert_findings(
        "",
        &[data.clone(), deployment(&["data"], "strategy: {rollingUpdate: {maxUnavailable: 1}}", "")],
        &[],
    );
    let one_node = "pools: [{name: pool, count: 1, allocatable: {cpu: 4, memory: 8Gi}}]";
    assert_findings(one_node, &[data.clone(), deployment(&["data"], "replicas: 2", "")], &[]);
    assert_findings("", &[data, volume("share", "nfs: {server: nas, path: /}"), deployment(&["data"], "", "")], &[]);
    assert_findings("", &[claim("data", "storageClassName: nfs-client"), deployment(&["data"], "", "")], &[]);
    for fields in ["", "replicas: 2"] {
        assert_findings(
            one_node,
            &[claim("data", "accessModes: [ReadWriteOncePod]"), deployment(&["data"], fields, "")],
            shared,
        );
    }
}

#[test]
fn a_claim_that_cannot_bind_is_an_error_only_where_that_is_certain() {
    let (error, warning) = (&["error claim-cannot-bind"], &["warning claim-cannot-bind"]);
    let (small, web) = (volume("pv", "capacity: {storage: 1Gi}"), deployment(&["data"], RECREATE, ""));
    assert_findings(TWO_ZONES, &[class(BY_HAND), small.clone(), claim("data", ""), web.clone()], error);
    assert_findings(TWO_ZONES, &[small.clone(), claim("data", ""), web], warning);
    assert_findings("", &[class(EBS), small.clone(), claim("data", "")], &[]);
    assert_findings("", &[class(BY_HAND), small, stateful_set(2, "", "")], error);
    assert_findings("", &[volume("pv", "accessModes: [ReadWriteMany]"), claim("data", "volumeName: pv")], error);
    assert_findings(
        "",
        &[volume("pv", "claimRef: {namespace: default, name: other}"), claim("data", "volumeName: pv")],
        error,
    );
    let kept = volume("pv", "capacity: {storage: 1Gi}, claimRef: {namespace: shop, name: data}");
    assert_findings("", &[kept, claim("data", "volumeName: pv")], &[]);

    let classless = [volume("pv", "storageClassName: null"), claim("data", "volumeName: pv, storageClassName: null")];
    let mut default = class(EBS);
    default["metadata"]["annotations"] = json!({"storageclass.kubernetes.io/is-default-class": "true"});
    assert_findings("", &classless, &[]);
    assert_findings("", &[&classless[..], &[default]].concat(), error);

    assert_eq!(run("", &[claim("data", "")], "check --complete --format json").rules(), ["claim-cannot-bind"]);
    let pinned = [class(EBS_WAITS), claim("data", ""), deployment(&["data"], RECREATE, "nodeName: a")];
    assert_eq!(run("", &pinned, "check --select claim-cannot-bind --format json").rules(), ["claim-cannot-bind"]);
}

#[test]
fn volumes_that_leave_no_node_conflict() {
    let (error, warning) = (&["error volume-node-conflict"], &["warning volume-node-conflict"]);
    let in_b = deployment(&["data"], RECREATE, &format!("nodeSelector: {{{ZONE}: b}}"));
    let named = claim("data", "volumeName: pv");
    assert_findings(
        FOUR_NODES,
        &[zonal("pv", "topology.ebs.csi.aws.com/zone", "a"), named.clone(), in_b.clone()],
        error,
    );
    assert_findings("", &[zonal("pv", ZONE, "a"), named.clone(), in_b.clone()], error);
    assert_findings(FOUR_NODES, &[zonal("pv", ZONE, "a"), claim("data", ""), in_b.clone()], warning);
    assert_findings(
        FOUR_NODES,
        &[zonal("pv", ZONE, "a"), zonal("other", ZONE, "b"), claim("data", ""), in_b.clone()],
        &[],
    );
    assert_findings(FOUR_NODES, &[class(EBS_WAITS), zonal("pv", ZONE, "a"), claim("data", ""), in_b.clone()], &[]);
    let only_a =
        class(&format!("{EBS_WAITS}, allowedTopologies: [{{matchLabelExpressions: [{{key: {ZONE}, values: [a]}}]}}]"));
    assert_findings(FOUR_NODES, &[only_a, claim("data", ""), in_b], warning);
    let (other, both) = (claim("logs", "volumeName: other"), deployment(&["data", "logs"], RECREATE, ""));
    assert_findings(FOUR_NODES, &[zonal("pv", ZONE, "a"), zonal("other", ZONE, "b"), named, other, both], error);
}

#[test]
fn an_early_disk_matters_only_where_the_zone_does() {
    let early = &["warning volume-bound-before-scheduling"];
    let spread = format!(
        "topologySpreadConstraints: [{{maxSkew: 1, topologyKey: {ZONE}, whenUnsatisfiable: DoNotSchedule, \
         labelSelector: {{matchLabels: {{app: db}}}}}}]"
    );
    assert_findings(FOUR_NODES, &[class(EBS), stateful_set(2, "", &spread)], early);
    assert_findings(FOUR_NODES, &[class(EBS), stateful_set(2, "", "")], &[]);
    let two_claims = |class| [class, claim("a", ""), claim("b", ""), deployment(&["a", "b"], RECREATE, "")];
    assert_findings(FOUR_NODES, &two_claims(class(EBS)), early);
    let only_a =
        class(&format!("{EBS}, allowedTopologies: [{{matchLabelExpressions: [{{key: {ZONE}, values: [a]}}]}}]"));
    assert_findings(FOUR_NODES, &two_claims(only_a), &[]);
    assert_findings(
        FOUR_NODES,
        &two_claims(class("provisioner: disk.csi.azure.com, parameters: {skuName: Premium_ZRS}")),
        &[],
    );
}

#[test]
fn quotas_count_each_claim_once() {
    let exceeded = &["error quota-exceeded"];
    let web = deployment(&["b"], RECREATE, "");
    assert_findings(TWO_ZONES, &[quota("persistentvolumeclaims: 1"), claim("a", ""), claim("b", ""), web], exceeded);
    assert_findings(
        "",
        &[quota("disk.storageclass.storage.k8s.io/requests.storage: 15Gi"), stateful_set(2, "", "")],
        exceeded,
    );
    assert_findings(
        "",
        &[quota("fast.storageclass.storage.k8s.io/requests.storage: 15Gi"), stateful_set(2, "", "")],
        &[],
    );
    assert_findings("", &[quota("requests.storage: 20Gi"), claim("data-db-1", ""), stateful_set(2, "", "")], &[]);
    assert_findings("", &[quota("requests.storage: 1Pi"), stateful_set(2_000_000_000, "", "")], exceeded);

    let answer = simulate(TWO_ZONES, &[quota("requests.storage: 25Gi"), stateful_set(3, "", "")], "");
    let reason = "exceeded quota: storage, requested: requests.storage=10Gi, used: requests.storage=20Gi, \
        limited: requests.storage=25Gi";
    assert_eq!(columns(&answer["refused"], "admitted reason"), json!([[2, reason]]));
    let scratch = [quota("requests.storage: 15Gi"), deployment(&[], "replicas: 2", &ephemeral())];
    assert_findings(TWO_ZONES, &scratch, exceeded);
    assert!(text(&simulate(TWO_ZONES, &scratch, "")["pods"][1]["message"]).contains("waiting for ephemeral volume"));
}

#[test]
fn a_limit_range_bounds_claims_and_templates() {
    let range = |bounds| {
        object("v1", "LimitRange", "sizes", json!({"limits": [with(json!({"type": "PersistentVolumeClaim"}), bounds)]}))
    };
    for subject in [claim("data", ""), stateful_set(2, "", ""), deployment(&[], "", &ephemeral())] {
        assert_findings(TWO_ZONES, &[range("max: {storage: 5Gi}"), subject.clone()], &["error limit-range-violation"]);
        assert_findings(TWO_ZONES, &[range("min: {storage: 10Gi}, max: {storage: 10Gi}"), subject], &[]);
    }
    let answer = simulate(TWO_ZONES, &[range("min: {storage: 20Gi}"), stateful_set(2, "", "")], "");
    assert_eq!(
        answer["refused"][0]["reason"],
        "minimum storage usage per PersistentVolumeClaim is 20Gi, but request is 10Gi"
    );
}

#[test]
fn a_driver_that_has_published_no_capacity_is_not_short_of_it() {
    let driver = object("storage.k8s.io/v1", "CSIDriver", "ebs.csi.aws.com", json!({"storageCapacity": true}));
    assert_eq!(
        simulate(TWO_ZONES, &[driver, class(EBS_WAITS), stateful_set(1, "", "")], "--complete")["pods"][0]["node"],
        "pool-1"
    );
}

#[test]
fn pods_says_how_each_claim_gets_its_volume() {
    let web = deployment(&["logs", "data", "absent"], RECREATE, "");
    let objects = [class(EBS_WAITS), zonal("pv", ZONE, "a"), claim("logs", "volumeName: pv"), claim("data", ""), web];
    snapshot!("pods-why-volumes", run(TWO_ZONES, &objects, "pods --why"));
}

#[test]
fn a_drain_explains_the_disk_and_lists_what_it_could_not_judge() {
    let database =
        object("postgresql.cnpg.io/v1", "Cluster", "pg", json!({"instances": 1, "walStorage": {"size": "1Gi"}}));
    let objects = [class(EBS_WAITS), stateful_set(1, "", ""), deployment(&["absent"], RECREATE, ""), database];
    snapshot!("simulate-volumes", run(TWO_ZONES, &objects, "simulate --drain pool-1"));
}

#[test]
fn the_disk_is_named_even_if_the_other_nodes_are_full() {
    let large = "containers: [{name: a, image: a, resources: {requests: {memory: 6Gi}}}]";
    let output = run(TWO_ZONES, &[class(EBS_WAITS), stateful_set(2, "", large)], "simulate --drain pool-1");
    assert!(output.stdout.contains("short of memory") && output.stdout.contains("its volume holds it"), "{output}");
}

#[test]
fn a_volume_that_is_still_attached_takes_a_slot() {
    let drivers = json!({"drivers": [{"name": "ebs.csi.aws.com", "allocatable": {"count": 1}}]});
    let source = json!({"nodeName": "pool-1", "source": {"persistentVolumeName": "old"}});
    let mut objects = vec![
        object("storage.k8s.io/v1", "CSINode", "pool-1", drivers),
        volume("old", "storageClassName: other, csi: {driver: ebs.csi.aws.com, volumeHandle: old}"),
        class(EBS_WAITS),
        stateful_set(1, "", ""),
    ];
    assert_eq!(simulate(TWO_ZONES, &objects, "")["pods"][0]["node"], "pool-1");
    objects.push(object("storage.k8s.io/v1", "VolumeAttachment", "old", source));
    assert_eq!(simulate(TWO_ZONES, &objects, "")["pods"][0]["node"], "pool-2");
}

#[test]
fn a_manifest_returns_to_the_disk_that_a_snapshot_shows() {
    let mut exported = claim("data-db-0", "volumeName: pv");
    exported["status"] = json!({"phase": "Bound"});
    let objects = [
        quota("requests.storage: 10Gi"),
        zonal("pv", ZONE, "b"),
        claim("data-db-0", ""),
        exported,
        stateful_set(1, "", ""),
    ];
    let answer = simulate(TWO_ZONES, &objects, "");
    assert_eq!(columns(&answer["pods"], "name node"), json!([["db-0", "pool-2"]]));
    assert!(answer["volumesNotJudged"].is_null());
}

#[test]
fn a_claim_that_the_server_would_not_take_is_reported_and_a_patch_is_not() {
    assert_findings("", &[claim("data", "resources: {requests: {storage: 10GB}}")], &["error invalid-quantity"]);
    assert_findings(
        "",
        &[claim("data", "accessModes: [ReadWriteOnce, ReadWriteOncePod]")],
        &["error invalid-scheduling-field"],
    );
    assert_findings(
        "",
        &[volume("pv", ""), claim("data", "volumeName: pv, accessModes: null, volumeMode: Block")],
        &[],
    );
}

#[test]
fn a_volume_of_another_folder_is_not_taken_for_the_one_that_was_meant() {
    let rules = |path| {
        let folder = Scratch::new().with("a/claim.json", claim("data", "").to_string());
        folder.with(path, volume("pv", "capacity: {storage: 1Gi}").to_string()).run("check --format json").rules()
    };
    assert_eq!(rules("a/volume.json"), ["claim-cannot-bind"]);
    assert!(rules("b/volume.json").is_empty());
}

#[test]
fn shares_and_buckets_are_not_attached() {
    let shared: &[&str] = &["warning rwo-claim-shared"];
    let web = deployment(&["data"], "replicas: 2", "");
    for (name, expected) in [("standard-rwx", &[][..]), ("azureblob-fuse-premium", &[]), ("standard-rwo", shared)] {
        assert_findings("", &[claim("data", &format!("storageClassName: {name}")), web.clone()], expected);
    }
    for (driver, expected) in
        [("gcsfuse.csi.storage.gke.io", &[][..]), ("s3.csi.aws.com", &[]), ("pd.csi.storage.gke.io", shared)]
    {
        let volume = volume("pv", &format!("csi: {{driver: {driver}, volumeHandle: h}}"));
        assert_findings("", &[volume, claim("data", "volumeName: pv"), web.clone()], expected);
    }
}

#[test]
fn a_pod_waits_only_for_a_volume_that_it_mounts() {
    let shared = &["warning rwo-claim-shared"];
    let web = |fields, uses: &str| {
        let container = format!("{{name: app, image: app, resources: {{limits: {{memory: 128Mi}}}}, {uses}}}");
        deployment(&["data"], fields, &format!("containers: [{container}]"))
    };
    assert_findings("", &[claim("data", ""), web("replicas: 2", "")], &[]);
    assert_findings("", &[claim("data", "accessModes: [ReadWriteOncePod]"), web("replicas: 2", "")], shared);
    let device = web("replicas: 2", "volumeDevices: [{name: data, devicePath: /dev/data}]");
    assert_findings("", &[claim("data", "volumeMode: Block"), device], shared);
    // The volume is attached all the same, and so is kept from a pod that does mount it.
    assert_findings("", &[claim("data", ""), job("backup", ""), web("", "")], shared);
    let answer = simulate(TWO_ZONES, &[claim("data", ""), web("", "")], "--rollout");
    assert_eq!(answer["rollouts"][0]["outcome"], "proceeds");
}

#[test]
fn a_stateful_sets_claim_is_shared_with_whoever_names_it() {
    let shared = &["warning rwo-claim-shared"];
    let reader = |name, pod: &str| deployment(&[name], RECREATE, pod);
    assert_findings("", &[reader("data-db-0", ""), stateful_set(1, "", "")], shared);
    assert_findings("", &[claim("data-db-0", ""), stateful_set(1, "", ""), reader("data-db-0", "")], shared);
    assert_findings("", &[claim("data-db-1", ""), stateful_set(1, "", ""), reader("data-db-1", "")], &[]);
    assert_findings("", &[stateful_set(1, "accessModes: [ReadWriteMany]", ""), reader("data-db-0", "")], &[]);
    for label in ["app: db", "statefulset.kubernetes.io/pod-name: db-0"] {
        let beside = format!(
            "affinity: {{podAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: \
             [{{topologyKey: {HOST}, labelSelector: {{matchLabels: {{{label}}}}}}}]}}}}"
        );
        assert_findings("", &[stateful_set(1, "", ""), reader("data-db-0", &beside)], &[]);
    }
}

#[test]
fn a_cloud_disk_has_many_writers_only_as_a_block_device() {
    let many = "accessModes: [ReadWriteMany]";
    for fields in [EBS, EBS_WAITS, "provisioner: kubernetes.io/gce-pd", "provisioner: disk.csi.azure.com"] {
        assert_findings("", &[class(fields), claim("data", many)], &["warning claim-cannot-bind"]);
        assert_findings("", &[class(fields), claim("data", &format!("{many}, volumeMode: Block"))], &[]);
        let share = volume("pv", &format!("{many}, nfs: {{server: nas, path: /}}"));
        assert_findings("", &[class(fields), share, claim("data", many)], &[]);
    }
    assert_findings("", &[class("provisioner: efs.csi.aws.com"), claim("data", many)], &[]);
    let report = run(FOUR_NODES, &[class(EBS_WAITS), stateful_set(2, many, "")], "check --complete --format json");
    assert_eq!(columns(&report.json()["findings"], "level rule"), json!([["error", "claim-cannot-bind"]]));
}

#[test]
fn a_volume_that_is_kept_by_uid_is_not_for_a_new_claim() {
    let warning = &["warning claim-cannot-bind"];
    let kept = |name: &str, uid: &str| volume("pv", &format!("claimRef: {{namespace: default, name: {name}, {uid}}}"));
    let exported = |mut object: Value| {
        object["metadata"]["uid"] = json!("u");
        object
    };
    let data = claim("data", "volumeName: pv");
    assert_findings("", &[kept("data", "uid: u"), data.clone()], warning);
    assert_findings("", &[kept("data-db-0", "uid: u"), stateful_set(1, "", "")], warning);
    assert_findings("", &[kept("data", ""), data.clone()], &[]);
    assert_findings("", &[kept("data", "uid: u"), exported(data.clone())], &[]);
    assert_findings("", &[exported(kept("data", "uid: u")), data], &[]);
}
