//! Reads the output of `kubectl top pods`.

use crate::quantity::Quantity;
use crate::source::{FileId, InputError, Sources, Span, Str};

const HOW: &str = "write the file with `kubectl top pods -A > FILE`";

/// The memory that one real pod uses.
#[derive(Clone, Debug)]
pub struct PodUsage {
    pub pod: Str,
    pub memory: Quantity,
}

/// What the names at the start of a row are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Lead {
    Namespace,
    Pod,
    /// Two names and no header: a namespace and a pod, or a pod and a container.
    Either,
}

#[derive(Debug)]
pub struct Usage {
    lead: Lead,
    /// The first two names, and the memory.
    rows: Vec<([Str; 2], Quantity)>,
}

/// How many columns come before CPU and memory, and how many there are in all.
#[derive(Clone, Copy)]
struct Layout {
    names: usize,
    columns: usize,
    lead: Lead,
}

impl Layout {
    fn of_header(fields: &[&str]) -> Option<Self> {
        let names = fields.iter().position(|field| field.starts_with("CPU("))?;
        let lead = if fields.first() == Some(&"NAMESPACE") { Lead::Namespace } else { Lead::Pod };
        Some(Self { names, columns: fields.len(), lead })
    }

    /// `--show-swap` adds a second amount of bytes.
    fn of_row(fields: &[&str]) -> Self {
        let is_bytes = |field: &str| field.ends_with("Mi") && field.parse::<Quantity>().is_ok();
        let amounts = if matches!(fields, [_, _, .., memory, _] if is_bytes(memory)) { 3 } else { 2 };
        let names = fields.len().saturating_sub(amounts).clamp(1, 3);
        Self { names, columns: names + amounts, lead: [Lead::Pod, Lead::Either, Lead::Namespace][names - 1] }
    }
}

impl Usage {
    pub fn read(sources: &Sources, file: FileId) -> Result<Self, InputError> {
        let (mut layout, mut rows, mut start) = (None::<Layout>, Vec::new(), 0);
        let mut is_total = false;
        for line in sources[file].text.split_inclusive(['\n', '\r']) {
            let span = Span::new(file, start..start + line.trim_end().len());
            start += line.len();
            let wrong = |message: String| InputError::at(span, message).help(HOW);
            let fields: Vec<_> = line.split_whitespace().collect();
            let Some(first) = fields.first().filter(|first| !first.starts_with('#')) else { continue };
            // `--sum` ends with a rule and a total.
            if std::mem::replace(&mut is_total, first.starts_with('_')) || is_total {
                continue;
            }
            if let Some(header) = Layout::of_header(&fields) {
                let is_of_pods = fields.get(header.names + 1).is_some_and(|title| title.starts_with("MEMORY("));
                if !is_of_pods || header.names == 0 {
                    return Err(wrong("this is not the header of `kubectl top pods`".to_owned()));
                } else if layout.replace(header).is_some_and(|earlier| earlier.names != header.names) {
                    return Err(wrong("the columns change here".to_owned()));
                }
                continue;
            }
            let Layout { names, columns, .. } = *layout.get_or_insert_with(|| Layout::of_row(&fields));
            if fields.len() != columns {
                return Err(wrong(format!("a row of usage has {columns} columns here, and this has {}", fields.len())));
            }
            let amount = |at: usize, what: &str| {
                let parsed = fields[at].parse::<Quantity>().ok().filter(|amount| !amount.is_negative());
                parsed.ok_or_else(|| wrong(format!("`{}` is not an amount of {what}", fields[at])))
            };
            amount(names, "CPU")?;
            rows.push(([(*first).into(), fields[1].into()], amount(names + 1, "memory")?));
        }
        match layout {
            Some(Layout { lead, .. }) if !rows.is_empty() => Ok(Self { lead, rows }),
            _ => Err(InputError::new(format!("{} lists no pod", sources[file].name)).help(HOW)),
        }
    }

    /// Each row as a namespace, if the file has them, a pod and its memory.
    pub(super) fn rows(
        &self,
        is_namespace: impl Fn(&str) -> bool,
    ) -> impl Iterator<Item = (Option<&str>, &str, Quantity)> {
        let has_namespaces = match self.lead {
            Lead::Either => self.rows.iter().any(|([first, _], _)| is_namespace(first)),
            lead => lead == Lead::Namespace,
        };
        self.rows.iter().map(move |([first, second], memory)| {
            if has_namespaces {
                (Some(first.as_str()), second.as_str(), *memory)
            } else {
                (None, first.as_str(), *memory)
            }
        })
    }
}
