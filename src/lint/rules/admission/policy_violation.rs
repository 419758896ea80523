use crate::admission::Pod;
use crate::config::{Policy, PriorityClasses};
use crate::inventory::Size;
use crate::lint::policies;
use crate::lint::rules::prelude::*;
use crate::manifest::QosClass;
use crate::yaml::typed::Parsed;

pub const RULE: Rule = rule!("policy-violation", Admission, Warning, Bundle(check));

struct Breach {
    span: Span,
    /// What the workload has.
    fact: String,
    /// Completes "the policy …".
    demand: String,
    /// How far it is from that.
    excess: i64,
}

fn check(model: &Model<'_>, report: &mut Report) {
    for (workload, _, policy) in policies::in_force(model.admitted) {
        let Some(pod) = workload.admitted() else { continue };
        let breaches = qos(policy, pod).into_iter().chain(replicas(policy, workload));
        let class = policy.priority_classes.as_ref().and_then(|classes| priority_class(classes, workload));
        for Breach { span, fact, demand, excess } in breaches.chain(class).chain(requests(policy, pod)) {
            report
                .add(workload.meta, span, format!("{workload} breaks the policy `{}`: it {fact}", policy.name))
                .excess(excess)
                .label(format!("the policy {demand}"))
                .help("change this, or exempt the workload under the policy's `except` in podfit.yaml");
        }
    }
}

fn qos(policy: &Policy, pod: &Pod<'_>) -> Option<Breach> {
    let (allowed, class) = policy.qos.as_ref().zip(pod.qos()).filter(|(allowed, class)| !allowed.contains(class))?;
    let containers = &pod.spec.containers;
    let cause = containers.iter().find(|container| !allowed.contains(&QosClass::of_all([&container.resources])));
    let span = match &pod.spec.resources {
        Some(shared) => shared.span,
        None => cause.or(containers.first())?.resources_span(),
    };
    let classes: Vec<_> = allowed.iter().map(QosClass::to_string).collect();
    Some(Breach {
        span,
        fact: format!("is {class}"),
        demand: format!("asks for {}", classes.join(" or ")),
        excess: (class == QosClass::BestEffort).into(),
    })
}

fn replicas(policy: &Policy, workload: &AdmittedWorkload<'_>) -> Option<Breach> {
    if !workload.written.is_replicated() {
        return None;
    }
    let (wanted, least) = policy.min_replicas.zip(workload.scale.least())?;
    let minimum = workload.scale.autoscaler.and_then(|autoscaler| autoscaler.min_replicas).filter(|min| **min == least);
    let has = if minimum.is_some() { "can scale down to" } else { "has" };
    (least < wanted).then(|| Breach {
        span: minimum.map_or(workload.scale_span(), |min| min.span),
        fact: format!("{has} {}", words::count(least, "replica")),
        demand: format!("asks for at least {wanted}"),
        excess: (wanted - least).into(),
    })
}

fn priority_class(classes: &PriorityClasses, workload: &AdmittedWorkload<'_>) -> Option<Breach> {
    let (pod, written) = (&workload.pod, workload.written.spec.priority_class.as_ref());
    if pod.spec.unresolved.priority {
        return None;
    }
    let span = written.map_or(workload.meta.span, |name| name.span);
    let Some(name) = workload.priority_class_name() else {
        return classes.required.then(|| Breach {
            span,
            fact: "has no PriorityClass".into(),
            demand: "asks for one".into(),
            excess: 0,
        });
    };
    let demand = match &classes.allow {
        _ if classes.deny.iter().any(|denied| denied == name) => "denies this class".to_owned(),
        Some(allowed) if allowed.is_empty() => "allows no class".to_owned(),
        Some(allowed) if allowed.iter().all(|it| it != name) => format!("allows only {}", words::quoted_list(allowed)),
        _ => return None,
    };
    let how = if written.is_some() { "uses the" } else { "gets the default" };
    Some(Breach {
        span,
        fact: format!("{how} PriorityClass `{name}`"),
        demand,
        excess: pod.priority_value().unwrap_or(0).into(),
    })
}

fn requests(policy: &Policy, pod: &Pod<'_>) -> Vec<Breach> {
    let breach = |(name, Parsed(most)): (&String, &Parsed<Size>)| {
        let name = ResourceName::from(name.as_str());
        let request = pod.size.as_ref()?.requests.get(&name).filter(|request| *request.quantity > most.0)?;
        let fact = format!("requests {} of {name} a pod", name.show(*request.quantity));
        Some(Breach {
            span: request.span(),
            fact,
            demand: format!("allows at most {}", name.show(most.0)),
            excess: name.count(request.quantity.less(most.0)),
        })
    };
    policy.max_requests.iter().filter_map(breach).collect()
}
