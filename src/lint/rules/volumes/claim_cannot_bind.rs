use super::explain;
use crate::admission::storage::{AdmittedClaim, BindFailure, ClaimId, ClaimStatus, ClassSource, Mismatch, Volume};
use crate::lint::rules::prelude::*;

pub const RULE: Rule = rule!("claim-cannot-bind", Volumes, Error, Bundle(check));

/// One reason why a claim gets no volume, from both sides.
struct Cause {
    /// Completes the message.
    summary: String,
    own: (Span, String),
    other: Option<(Span, String)>,
    help: String,
}

fn check(model: &Model<'_>, report: &mut Report) {
    let storage = &model.admitted.storage;
    for (id, claim) in storage.claims().filter(|(_, claim)| claim.is_checked && claim.is_made()) {
        let Some(BindFailure { nearest, is_certain }) = claim.failure else {
            check_uid(claim, model, report);
            check_consumers(id, claim, model, report);
            continue;
        };
        let Cause { summary, own: (span, label), other, help } = match nearest {
            Some((volume, mismatch)) => mismatched(claim, &storage.volumes[volume], mismatch, model),
            None if claim.has_unsupported_modes() => unsupported_modes(claim),
            None => without_volume(claim),
        };
        // In a folder that may be for another cluster, a volume that merely comes near proves nothing, nor does a rival.
        let names_volume = claim.spec.volume_name.is_some() && !matches!(nearest, Some((_, Mismatch::Taken)));
        let is_tied = names_volume || (claim.has_unsupported_modes() && claim.spec.class.is_some());
        let is_elsewhere =
            |(other, _): &(Span, String)| model.admitted.bundle.is_guessed(claim.meta.file(), other.file);
        if !is_certain && !is_tied && other.as_ref().is_some_and(is_elsewhere) {
            continue;
        }
        let named = claim.spec.volume_name.as_ref().filter(|name| name.span != span);
        let default = match (claim.class_name.source, nearest) {
            (ClassSource::Default { span, .. }, None | Some((_, Mismatch::Class))) => Some(span),
            _ => None,
        };
        let verb = if is_certain { "will never" } else { "may never" };
        report
            .add(claim.meta, span, format!("{} {verb} be bound: {summary}", explain::full_name(claim)))
            .label(label)
            .also_each(named.map(|name| (name.span, "it takes no other volume".to_owned())))
            .also_each(other)
            .also_each(default.map(|span| (span, "this class is the default".to_owned())))
            .help(format!("{help}. A pod that mounts an unbound claim stays Pending."))
            .level_if(!is_certain, Level::Warning);
    }
}

fn mismatched(claim: &AdmittedClaim<'_>, volume: &Volume<'_>, mismatch: Mismatch, model: &Model<'_>) -> Cause {
    let (name, stored, wanted, offered) = (volume.name(), volume.stored, &claim.spec.terms, &volume.stored.terms);
    let named = claim.spec.volume_name.as_ref().map(|name| name.span);
    let cause = |fault: &str, own: (Span, String), other: (Span, String), help: String| {
        let which = if named.is_some() { format!("volume `{name}`") } else { format!("the nearest volume, `{name}`,") };
        Cause { summary: format!("{which} {fault}"), own, other: Some(other), help }
    };
    let differs = |fault, field: &str, own: Spanned<String>, other: Spanned<String>| {
        let (own, other) = ((own.span, format!("asks for {own}")), (other.span, format!("the volume has {other}")));
        cause(fault, own, other, format!("make the claim and the volume agree in {field}"))
    };
    let shown = |name: &str| if name.is_empty() { "none".to_owned() } else { format!("`{name}`") };
    match mismatch {
        Mismatch::Capacity => {
            let (own, other) = (wanted.size.map(|it| it.to_string()), offered.size.map(|it| it.to_string()));
            let help = format!("request at most {other}, or raise the volume's `capacity`");
            Cause { help, ..differs("is too small", "size", own, other) }
        }
        Mismatch::AccessModes => {
            let (own, other) = (wanted.modes.map(|it| it.to_string()), offered.modes.map(|it| it.to_string()));
            let help = "list each mode of the claim in the volume's `accessModes`: no mode implies another".to_owned();
            Cause { help, ..differs("lacks an access mode", "`accessModes`", own, other) }
        }
        Mismatch::VolumeMode => {
            let (own, other) =
                (wanted.volume_mode.map(|it| it.to_string()), offered.volume_mode.map(|it| it.to_string()));
            differs("has another volume mode", "`volumeMode`", own, other)
        }
        Mismatch::AttributesClass => {
            let [own, other] = [wanted, offered].map(|terms| terms.attributes_class.clone().map(|it| shown(&it)));
            differs("has another attributes class", "`volumeAttributesClassName`", own, other)
        }
        Mismatch::Selector => cause(
            "lacks the labels that it selects",
            (claim.spec.selector.as_ref().map_or(claim.span(), |it| it.span), "this selects no free volume".to_owned()),
            (stored.meta.span, "its labels do not match".to_owned()),
            "correct the selector, or label the volume".to_owned(),
        ),
        Mismatch::Class => {
            let own = claim.spec.class.as_ref().map(|class| class.span).or(named).unwrap_or(claim.span());
            cause(
                "has another class",
                (own, format!("the claim has {}", explain::class_of(claim))),
                (stored.class.span, format!("the volume's class is {}", shown(&stored.class))),
                format!("set `storageClassName: \"{}\"` in the claim", stored.class),
            )
        }
        Mismatch::Terminating | Mismatch::Taken => {
            let holder = volume.claim.map(|id| model.admitted.storage.claim(id));
            let (fault, other) = match (&stored.claim_ref, holder) {
                _ if mismatch == Mismatch::Terminating => {
                    ("is being deleted", (stored.meta.span, "this one".to_owned()))
                }
                (Some(kept), _) if stored.is_released => {
                    ("is Released", (kept.span, "this claim was deleted".to_owned()))
                }
                (Some(kept), _) => {
                    ("is kept for another claim", (kept.span, format!("kept for `{}/{}`", kept.namespace, kept.name)))
                }
                (None, Some(holder)) => ("goes to another claim", (holder.span(), format!("{holder} takes it"))),
                (None, None) => ("goes to another claim", (stored.meta.span, "this one".to_owned())),
            };
            let help = if stored.claim_ref.is_some() {
                "correct or remove its `claimRef`, or add a volume"
            } else {
                "add a volume: each serves one claim"
            };
            cause(
                fault,
                (named.unwrap_or(claim.span()), "no free volume is left for it".to_owned()),
                other,
                help.to_owned(),
            )
        }
    }
}

fn unsupported_modes(claim: &AdmittedClaim<'_>) -> Cause {
    let stored = claim.class.and_then(|class| class.stored);
    Cause {
        summary: format!("the class `{}` makes disks, and none is a ReadWriteMany file system", claim.class_name.name),
        own: (claim.spec.terms.modes.span, "the provisioner refuses `ReadWriteMany`".to_owned()),
        other: stored.map(|class| (class.provisioner.span, "this makes block disks".to_owned())),
        help: "use a class of file shares, such as EFS, Filestore or Azure Files, or ask for `ReadWriteOnce`"
            .to_owned(),
    }
}

/// The input is complete, and has no volume that comes near.
fn without_volume(claim: &AdmittedClaim<'_>) -> Cause {
    let class = claim.class_name.name;
    let (summary, span, help) = match (&claim.spec.volume_name, claim.class, &claim.spec.selector) {
        (Some(name), ..) => {
            (format!("there is no volume `{name}`"), name.span, "add the volume, or remove `volumeName`")
        }
        (None, Some(class), Some(selector)) if class.driver.is_some() => {
            ("no volume is provisioned for a claim with a selector".to_owned(), selector.span, "remove the selector")
        }
        (None, Some(_), _) => (
            format!("the class `{class}` has no provisioner and no volume"),
            explain::class_span(claim),
            "add a volume",
        ),
        (None, None, _) if class.is_empty() => (
            "it has no class, and no volume is without one".to_owned(),
            explain::class_span(claim),
            "name a class, or make one the default",
        ),
        (None, None, _) => (
            format!("there is no StorageClass `{class}`"),
            explain::class_span(claim),
            "add the class, or name another",
        ),
    };
    Cause { summary, own: (span, "nothing serves this".to_owned()), other: None, help: help.to_owned() }
}

/// A warning, since the claim may exist already with that very uid.
fn check_uid(claim: &AdmittedClaim<'_>, model: &Model<'_>, report: &mut Report) {
    let Some((volume, uid)) = model.admitted.storage.volume_with_stale_uid(claim) else { return };
    let span = claim.spec.volume_name.as_ref().map_or(claim.span(), |name| name.span);
    let (claim_name, volume_name) = (explain::full_name(claim), volume.name());
    report
        .add(claim.meta, span, format!("{claim_name} may never be bound to volume `{volume_name}`"))
        .label("a claim gets a new uid when it is created")
        .also(uid, "the volume is kept for the claim with this uid")
        .help("remove `uid` from the volume's `claimRef`: the namespace and the name are enough to keep it")
        .level(Level::Warning);
}

/// Only the scheduler binds a claim that waits, and it never sees a pod that names its node.
fn check_consumers(id: ClaimId, claim: &AdmittedClaim<'_>, model: &Model<'_>, report: &mut Report) {
    let Some(class) = claim.class.filter(|class| class.waits && claim.status == ClaimStatus::WaitsForPod) else {
        return;
    };
    let owner = claim.workload().map(|workload| &model.admitted[workload]);
    let users = owner.into_iter().chain(model.users_of(id).iter().map(|&(workload, _)| workload));
    let names: Option<Vec<_>> =
        users.map(|user| if user.written.is_exported { None } else { user.pod.spec.node_name.as_ref() }).collect();
    let Some(&name) = names.as_ref().and_then(|names| names.first()) else { return };
    if claim.object().is_some_and(|claim| claim.selected_node.is_some()) {
        return;
    }
    report
        .add(
            claim.meta,
            explain::class_span(claim),
            format!("{} may never be bound: its pod skips the scheduler", explain::full_name(claim)),
        )
        .label(format!("with {}, only the scheduler binds it", explain::class_of(claim)))
        .also(name.span, "`nodeName` bypasses the scheduler")
        .also_each(class.stored.map(|class| (class.waits.span, "the claim waits for a pod to be scheduled".to_owned())))
        .help(format!("replace `nodeName` with `nodeSelector: {{kubernetes.io/hostname: {name}}}`"))
        .level(Level::Warning);
}
