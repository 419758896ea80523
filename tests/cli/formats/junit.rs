use std::collections::BTreeSet;

use roxmltree::{Document, Node};

use super::{ONE_RULE, limited, unlimited};
use crate::support::Scratch;

fn report(project: &Scratch) -> String {
    project.run(&format!("{ONE_RULE} --format junit")).stdout
}

fn all<'a>(document: &'a Document<'a>, tag: &str) -> Vec<Node<'a, 'a>> {
    document.descendants().filter(|node| node.has_tag_name(tag)).collect()
}

#[test]
fn a_clean_run_has_one_passing_case() {
    let xml = report(&Scratch::new().with("web.yaml", limited("web")));
    let document = Document::parse(&xml).unwrap();
    assert_eq!((all(&document, "testcase").len(), all(&document, "failure").len()), (1, 0));
    assert_eq!(document.root_element().attribute("tests"), Some("1"));
}

#[test]
fn no_two_cases_share_a_name() {
    let xml = report(&Scratch::new().with("a.yaml", unlimited("web")).with("b.yaml", unlimited("web")));
    let document = Document::parse(&xml).unwrap();
    let names: BTreeSet<_> = all(&document, "testcase").iter().map(|case| case.attribute("name")).collect();
    assert_eq!((names.len(), all(&document, "testsuite").len()), (2, 2));
}

#[cfg(unix)]
#[test]
fn names_stay_text() {
    let xml = report(&super::hostile().with("\u{ffff}.yaml", unlimited("web")));
    let document = Document::parse(&xml).unwrap();
    assert!(all(&document, "script").is_empty());
    let failure = all(&document, "failure")[0];
    for text in [failure.text(), failure.attribute("message")] {
        assert!(text.unwrap().contains("<script>&\"|`$(id)`"), "{xml}");
    }
}
