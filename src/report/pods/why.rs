//! Why a workload has its class, priority and requests, with the place of each cause.

use super::ListedWorkload;
use crate::admission::storage::{AdmittedClaim, ClaimStatus, Reach, Storage, Target, VolumeDoubt};
use crate::admission::{Pod, PrioritySource, QosClass, Size, Stage};
use crate::disruption::{EvictionTier, Failover};
use crate::inventory::Node;
use crate::manifest::{
    Amount, Container, Effect, Injection, Origin, PreemptionPolicy, ResourceName, Resources, Role, Taint, keys,
};
use crate::report::figures::or_unknown;
use crate::report::page::{Page, Table, Tone};
use crate::source::Span;
use crate::words;

/// A value and its causes.
struct Topic {
    name: String,
    value: String,
    causes: Vec<Cause>,
}

type Cause = (String, Option<Span>);

fn topic(name: impl ToString, value: impl ToString, causes: impl IntoIterator<Item = Cause>) -> Topic {
    Topic { name: name.to_string(), value: value.to_string(), causes: causes.into_iter().collect() }
}

pub fn draw(page: &mut Page<'_>, listed: &ListedWorkload<'_>) {
    let (workload, pod) = (listed.workload, &listed.workload.pod);
    let place = page.place(workload.meta.span);
    let bundles =
        if listed.bundles.is_empty() { String::new() } else { format!("  in {}", words::list(&listed.bundles)) };
    page.heading(format!("{workload}  {place}{bundles}"));
    if let Some(rejection) = workload.rejection() {
        page.line(1, Tone::Bad, format!("refused: {}", rejection.reason));
        let sequel = match rejection.stage {
            Stage::Object => "`kubectl apply` fails.",
            Stage::Pod => "`kubectl apply` succeeds, and no pod appears.",
        };
        page.line(1, Tone::Faint, sequel);
    }
    // What does not decode has no values to explain.
    if workload.meta.fatal_problem().is_some() {
        return;
    }
    let mut topics = vec![count(listed), class(pod), priority(pod)];
    if let Some(span) = workload.dropped_resources() {
        let cause = format!("Kubernetes {} has no pod-level resources", listed.model.admitted.bundle.features);
        topics.insert(1, topic("resources", "dropped", [(cause, Some(span))]));
    }
    if pod.resized.is_some() {
        let cause = "its status reports other requests than its spec, and the node holds room for those".to_owned();
        topics.push(topic("resize", "in progress", [(cause, None)]));
    }
    topics.extend(pod.spec.injected().map(|(container, injection)| injected(container, injection)));
    if let Some(size) = &pod.size {
        let others = size.requests.iter().map(|amount| &*amount.name).filter(|n| !ResourceName::COMPUTE.contains(n));
        topics.extend(ResourceName::COMPUTE.iter().chain(others).map(|name| request(pod, size, name)));
    }
    topics.extend(volumes(listed));
    if workload.admitted().is_some() {
        topics.extend([nodes(listed), eviction(listed), failover(listed)]);
    }
    let mut table = Table::untitled();
    for Topic { mut name, mut value, causes } in topics {
        for (text, span) in causes {
            let place = span.map(|span| page.place(span)).unwrap_or_default();
            table.row(Tone::Plain, [std::mem::take(&mut name), std::mem::take(&mut value), text, place]);
        }
    }
    page.table(1, &table);
}

fn count(ListedWorkload { workload, model, .. }: &ListedWorkload<'_>) -> Topic {
    let wanted = model.admitted.wanted(workload);
    let cause = match (workload.scale.autoscaler, workload.scale.span()) {
        _ if workload.scale.kept().is_some() && workload.scale.kept() == workload.scale.usual() => {
            ("as many as the snapshot runs, which an apply keeps".to_owned(), None)
        }
        _ if workload.written.is_daemon_set() => ("one on each node that it targets".to_owned(), None),
        _ if wanted.is_none() => ("a placeholder, or autoscalers that differ, hide the count".to_owned(), None),
        (Some(autoscaler), span) => (format!("within the range of autoscaler `{}`", autoscaler.meta.id.name), span),
        (None, span) => (if span.is_some() { "as written" } else { "the default" }.to_owned(), span),
    };
    let cut = workload.quota_cap.map(|admitted| (format!("a ResourceQuota admits only {admitted}"), None));
    topic("pods", or_unknown(wanted), [cause].into_iter().chain(cut))
}

/// One for each claim or claim template of the pod.
fn volumes(ListedWorkload { workload, model, .. }: &ListedWorkload<'_>) -> Vec<Topic> {
    let storage = &model.admitted.storage;
    let topics = storage.claims_of(workload.id).iter().map(|mounted| {
        let cause = match (mounted.target, storage.resolve(mounted, 0)) {
            (_, Some(claim)) => binding(storage.claim(claim), storage),
            (Target::Unknown(doubt), _) => (format!("not judged: {doubt}"), Some(mounted.volume.source.span)),
            _ => ("it has no claim that it may use".to_owned(), Some(mounted.volume.source.span)),
        };
        topic("volume", &mounted.volume.name, [cause])
    });
    let of_operator = storage.doubt(workload).filter(|doubt| *doubt == VolumeDoubt::Operator);
    topics.chain(of_operator.map(|doubt| topic("volumes", "?", [(format!("not judged: {doubt}"), None)]))).collect()
}

/// How a claim comes by its volume, and what that means for the pod's node.
fn binding(claim: &AdmittedClaim<'_>, storage: &Storage<'_>) -> Cause {
    if let Some(refusal) = &claim.refusal
        && claim.is_refused(0)
    {
        return (format!("{claim} is refused: {refusal}"), Some(claim.span()));
    }
    let class = claim.class_name.name;
    let text = match (claim.status, storage.doubt_about(claim), claim.provisioning_class()) {
        (ClaimStatus::Bound(id), None, _) => {
            let (volume, confinement) = (&storage.volumes[id], storage.volumes[id].confinement());
            let (span, needs) = confinement.map_or((volume.stored.meta.span, String::new()), |(span, wanted)| {
                (span, format!(", which needs `{wanted}`"))
            });
            return (format!("{claim} binds volume `{}`{needs}", volume.name()), Some(span));
        }
        (_, Some(doubt), _) => format!("not judged: {doubt}"),
        (ClaimStatus::Pending | ClaimStatus::Lost, ..) => format!("{claim} gets no volume"),
        (.., None) => format!("{claim} binds a volume that the pod's first node can reach"),
        (.., Some(made_by)) => match made_by.reach {
            Reach::Zone => format!("class `{class}` makes a disk, which stays in its zone"),
            Reach::Node => format!("class `{class}` makes a volume, which stays on its node"),
            Reach::Labels(_) => format!("class `{class}` makes a volume that only some nodes can reach"),
            Reach::Everywhere | Reach::Unknown => format!("class `{class}` makes a volume that any node can reach"),
        },
    };
    (text, Some(claim.span()))
}

fn class(pod: &Pod<'_>) -> Topic {
    const SHOWN: usize = 6;
    let blocks: Vec<_> = match &pod.spec.resources {
        Some(shared) => vec![("the pod-level block".to_owned(), &shared.value, shared.span)],
        None => pod.spec.containers.iter().map(|c| (c.to_string(), &c.resources, c.resources_span())).collect(),
    };
    let (who, span) = match &pod.spec.resources {
        Some(shared) => ("the pod-level block, which decides alone", Some(shared.span)),
        None => ("every container", None),
    };
    let causes = match pod.qos() {
        None if pod.size.is_some() => vec![("its operator adds containers of its own".to_owned(), None)],
        None => vec![("a placeholder, or LimitRanges that differ, hide the amounts".to_owned(), None)],
        Some(QosClass::BestEffort) => vec![(format!("CPU and memory are unset in {who}"), span)],
        Some(QosClass::Guaranteed) => vec![(format!("CPU and memory requests equal limits in {who}"), span)],
        Some(QosClass::Burstable) => {
            blocks.iter().flat_map(|(who, block, span)| gaps(who, block, *span)).take(SHOWN).collect()
        }
    };
    topic("QoS", or_unknown(pod.qos()), causes)
}

/// What keeps a block from being Guaranteed.
fn gaps<'b>(who: &'b str, block: &'b Resources, span: Span) -> impl Iterator<Item = Cause> + 'b {
    ResourceName::COMPUTE.into_iter().filter_map(move |name| {
        let Some(limit) = block.limits.non_zero(&name) else {
            return Some((format!("{who} has no {} limit", name.noun()), Some(span)));
        };
        let request = block.requests.quantity(&name);
        let text = format!(
            "{who} has a {} request of {} and a limit of {limit}{}",
            name.noun(),
            name.show(request),
            origin(limit)
        );
        (request != *limit.quantity).then_some((text, Some(limit.span())))
    })
}

fn priority(pod: &Pod<'_>) -> Topic {
    let named = pod.spec.priority_class.as_ref();
    let (name, span) = (named.map_or("", |name| name.as_str()), named.map(|name| name.span));
    let Some(priority) = pod.priority else {
        let what = if named.is_some() { format!("the value of PriorityClass `{name}`") } else { "it".to_owned() };
        let text = format!("the input does not settle {what}");
        return topic("priority", "?", [(text, span)]);
    };
    let valued = priority.class().and_then(|class| Some(class.value?.span));
    let mut causes = match priority.source {
        PrioritySource::Nothing => vec![("it names no PriorityClass, and none is the default".to_owned(), None)],
        PrioritySource::Named(_) => {
            vec![(format!("it names PriorityClass `{name}`"), span), ("which has that value".to_owned(), valued)]
        }
        PrioritySource::GlobalDefault(class) => {
            vec![(format!("it names no class, and `{}` is the globalDefault", class.meta.id.name), valued)]
        }
        PrioritySource::BuiltIn => vec![(format!("it names the built-in class `{name}`"), span)],
        PrioritySource::Known => vec![(format!("it names `{name}`, whose value the config gives"), span)],
        PrioritySource::Observed(value) => {
            vec![(format!("it names `{name}`"), span), ("whose value a running pod shows".to_owned(), Some(value))]
        }
        PrioritySource::Written => vec![("as the pod states it".to_owned(), pod.spec.priority.map(|value| value.span))],
    };
    if priority.policy == PreemptionPolicy::Never {
        let policy = priority.class().and_then(|class| class.preemption_policy).or(pod.spec.preemption_policy);
        causes.push(("it never preempts".to_owned(), policy.map(|policy| policy.span)));
    }
    topic("priority", priority.value, causes)
}

fn injected(container: &Container, injection: &Injection) -> Topic {
    let (injector, cause) = (injection.injector.unwrap_or("a webhook"), &injection.cause);
    topic("injected", &container.name, [(format!("by {injector}, for {cause}"), cause.span())])
}

fn request(pod: &Pod<'_>, size: &Size, name: &ResourceName) -> Topic {
    let part = |amount: &Amount, whose: String| (format!("{amount} {whose}{}", origin(amount)), Some(amount.span()));
    let mut causes: Vec<_> = match pod.shared_request(name) {
        Some(shared) => vec![part(shared, "for the whole pod".to_owned())],
        None => {
            let own = pod.spec.containers.iter().filter_map(|c| Some((c, c.resources.requests.non_zero(name)?)));
            let has_init = own.clone().any(|(container, _)| container.role == Role::Init);
            let rule = ("the most at any one time: init containers run before the rest".to_owned(), None);
            let parts = own.map(|(container, amount)| part(amount, format!("for {container}")));
            parts.chain(has_init.then_some(rule)).collect()
        }
    };
    let overhead = pod.spec.overhead.as_ref().and_then(|overhead| overhead.non_zero(name));
    causes.extend(overhead.map(|amount| part(amount, "of overhead".to_owned())));
    if causes.is_empty() {
        causes.push(("no container requests any".to_owned(), None));
    }
    if pod.has_unseen_runtime_class {
        let span = pod.spec.runtime_class.as_ref().map(|class| class.span);
        causes.push(("its RuntimeClass is not in the input, and may add overhead".to_owned(), span));
    }
    topic(name.noun(), name.show(size.requests.quantity(name)), causes)
}

fn origin(amount: &Amount) -> String {
    match &amount.origin {
        Origin::Written | Origin::Kubernetes => String::new(),
        Origin::Limit => ", copied from its limit".to_owned(),
        Origin::Operator => ", the operator's default".to_owned(),
        Origin::Preset => ", its injector's default".to_owned(),
        Origin::Annotation => ", from an annotation".to_owned(),
        Origin::Config => ", from the config".to_owned(),
        Origin::Sum => ", summed over the containers".to_owned(),
        Origin::LimitRange(name) => format!(", from LimitRange `{name}`"),
        Origin::RuntimeClass(name) => format!(", from RuntimeClass `{name}`"),
    }
}

fn nodes(listed @ ListedWorkload { workload, model, .. }: &ListedWorkload<'_>) -> Topic {
    let Some(nodes) = model.eligibility(workload) else {
        let gap =
            if model.inventory().is_empty() { "there is no inventory" } else { "a placeholder hides a constraint" };
        return topic("nodes", "?", [(gap.to_owned(), None)]);
    };
    let (all, spec) = (model.inventory().candidates().count(), &workload.pod.spec);
    let (mut usable, small): (Vec<&Node>, Vec<_>) =
        nodes.eligible.iter().partition(|node| listed.shortage_on(node).is_none());
    usable.sort_by(|a, b| alphanumeric_sort::compare_str(&a.name, &b.name));
    let (small, doubtful): (Vec<&Node>, Vec<_>) =
        small.into_iter().partition(|node| listed.shortage_on(node).is_some_and(|found| found.is_certain()));
    let mut causes = Vec::new();
    if !usable.is_empty() {
        causes.push((words::list(usable.iter().map(|node| &node.name)), None));
    }
    if let Some(shortage) = doubtful.first().and_then(|node| listed.shortage_on(node)) {
        let condition =
            if shortage.depends_on_type() { "as a larger instance type" } else { "if larger than estimated" };
        let names = words::list(doubtful.iter().map(|node| &node.name));
        causes.push((
            format!("{names}: only {condition}, which podfit does not count on"),
            Some(shortage.request.span()),
        ));
    }
    if let Some(request) = small.first().and_then(|node| listed.shortage_on(node)).map(|found| found.request) {
        let text = format!(
            "it is too large for {}: it requests {request} {}",
            words::count(small.len(), "node"),
            request.name.noun()
        );
        causes.push((text, Some(request.span())));
    }
    if nodes.matching.len() < all {
        let selector = spec.node_selector.iter().next().map(|label| label.span());
        let affinity = spec.node_affinity.required.as_ref().map(|terms| terms.span);
        let span = spec.node_name.as_ref().map(|name| name.span).or(selector).or(affinity);
        let what = if spec.node_name.is_some() { "`nodeName`" } else { "selector or node affinity" };
        causes.push((format!("its {what} rules out {}", words::count(all - nodes.matching.len(), "node")), span));
    }
    if nodes.eligible.len() < nodes.matching.len() {
        let closed = words::count(nodes.matching.len() - nodes.eligible.len(), "node");
        causes.push(match nodes.matching.iter().find_map(|node| node.repelling_taint(spec)) {
            Some(taint) => {
                (format!("it does not tolerate the taints of {closed}, such as `{taint}`"), Some(taint.span))
            }
            None => (format!("a cordon rules out {closed}"), nodes.matching.iter().find_map(|node| node.cordon)),
        });
    }
    topic("nodes", listed.share_of_nodes(), causes)
}

fn eviction(listed: &ListedWorkload<'_>) -> Topic {
    let cause = match listed.tier() {
        None => "its requests are unknown",
        Some(EvictionTier::AlwaysOver) => "it requests no memory, so any usage exceeds its request",
        Some(EvictionTier::CanBeOver) => "no limit keeps its memory usage within its request",
        Some(EvictionTier::NeverOver) => "limits keep its memory usage within its request",
        Some(EvictionTier::Exempt) => "the kubelet never evicts a critical or static pod",
    };
    let mut causes = vec![(cause.to_owned(), None)];
    if listed.rank.is_some() {
        causes.push(("pods above their request go first, then those of low priority".to_owned(), None));
    }
    topic("evicted", listed.eviction_order(), causes)
}

fn failover(listed: &ListedWorkload<'_>) -> Topic {
    let grace = listed.model.admitted.bundle.grace_seconds();
    let toleration = listed.workload.pod.spec.toleration_of(&Taint::new(keys::UNREACHABLE, Effect::NoExecute));
    let span = toleration.filter(|one| one.origin != Origin::Kubernetes).map(|one| one.span);
    let (value, text) = match listed.failover() {
        Failover::Replaced(seconds) => {
            let (whose, rest) = (if span.is_some() { "its own" } else { "the default" }, seconds.saturating_sub(grace));
            (format!("in {seconds} s"), format!("{grace} s until NotReady, then {whose} toleration of {rest} s"))
        }
        Failover::Unknown => ("?".to_owned(), "only its operator knows whether and when".to_owned()),
        Failover::Stuck => ("no".to_owned(), "it stays Terminating until the node is deleted".to_owned()),
        Failover::Lost => ("no".to_owned(), "it has no controller".to_owned()),
        Failover::Stays => ("no".to_owned(), "it tolerates an unreachable node without limit".to_owned()),
    };
    topic("replaced", value, [(format!("if its node fails: {text}"), span)])
}
