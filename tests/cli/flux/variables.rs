use super::*;

const FROM_BOTH: &str = "  postBuild: {substituteFrom: [{kind: ConfigMap, name: sizes}, {kind: Secret, name: keys}]}";

fn sizes(memory: &str) -> String {
    object("v1", "ConfigMap", "sizes, namespace: flux-system", &format!("data:\n  MEMORY: {memory}"))
}

fn keys(data: &str) -> String {
    object("v1", "Secret", "keys, namespace: flux-system", &format!("stringData: {{{data}}}"))
}

#[test]
fn a_finding_is_where_the_variable_is_set_though_another_kustomization_brings_it() {
    if lacks_renderers() {
        return;
    }
    let scratch = fleet(FROM_BOTH)
        .with("clusters/prod/settings.yaml", kustomization("settings", "./settings", ""))
        .with("settings/all.yaml", sizes("3Gi") + &keys("TOKEN: t"))
        .with("apps/web.yaml", deployment("web", "${MEMORY}"));
    assert_eq!(findings(&check(&scratch)), ["error request-exceeds-limit settings/all.yaml:6"]);
}

#[test]
fn what_a_secret_may_set_is_unknown_and_never_shown() {
    if lacks_renderers() {
        return;
    }
    let encrypted = sizes("'ENC[AES256_GCM,data:7777Gi,type:str]'") + &keys("");
    for settings in [sizes("1Gi") + &keys("MEMORY: 7777Gi"), sizes("1Gi"), encrypted] {
        let other = deployment("other", "1Gi").replace("web:1", "${REGISTRY}/web:1");
        let scratch = fleet(FROM_BOTH)
            .with("clusters/prod/settings.yaml", &settings)
            .with("apps/web.yaml", deployment("web", "${MEMORY:=3Gi}") + &other);
        let output = check(&scratch);
        assert_eq!(findings(&output), [""; 0], "{settings}");
        assert_eq!(not_checked(&output), ["web: it depends on the variable `MEMORY`, whose value podfit cannot know"]);
        assert!(!output.stdout.contains("7777"));
        assert_eq!(workloads(&scratch), ["prod default/other 1024"]);
    }
}

#[test]
fn an_unknown_variable_draws_no_finding_wherever_it_stands() {
    if lacks_renderers() {
        return;
    }
    let with = |name: &str, from: &str, to: &str| deployment(name, "1Gi").replace(from, to);
    let objects = [
        deployment("'a-${X}'", "1Gi"),
        with("b", "app: web", "app: '${X}'"),
        with("c", "      containers:", "      nodeSelector: {zone: '${X}'}\n      containers:"),
        with("d", "  selector:", "  replicas: ${X}\n  selector:"),
        with("e", "name: app", "name: app-${X}"),
        object("policy/v1", "PodDisruptionBudget", "f", "spec: {minAvailable: '${X}', selector: {}}"),
        kustomization("g", "./${X}", ""),
    ];
    let scratch = fleet(FROM_BOTH).with("apps/all.yaml", objects.concat()).with("apps/z.yaml", deployment("z", "1Gi"));
    assert_eq!(findings(&check(&scratch)), [""; 0]);
}

#[test]
fn a_bad_or_boundless_expression_is_named_at_the_declaration() {
    if lacks_renderers() {
        return;
    }
    let boundless = "${A//a/".repeat(12) + "a" + &"}".repeat(12);
    for (expression, reason) in [("${A[0]}", "Flux refuses"), (boundless.as_str(), "podfit's limit")] {
        let scratch = fleet("  postBuild: {substitute: {A: aaaaaaaaaaaaaaaa}}")
            .with("apps/web.yaml", deployment("web", &format!("'{expression}'")));
        let skipped = not_checked(&check(&scratch));
        assert!(matches!(&skipped[..], [only] if only.starts_with("apps: ") && only.contains(reason)), "{skipped:?}");
    }
}
