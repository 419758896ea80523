//! After any edit, a run with the render cache says what a run without it says.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::time::SystemTime;

use proptest::prelude::*;
use walkdir::WalkDir;

use crate::support::{Scratch, command, finish, repository, seeded};
use crate::tools::lacks;

/// A copy of a repository that has each way in which a file reaches Helm or Kustomize, with a cache of its own.
struct Edited {
    folder: Scratch,
    cache: Scratch,
    /// Each file's name, and what it held at first.
    files: Vec<(String, String)>,
}

#[derive(Clone, Copy, Debug)]
enum Edit {
    /// Changes each `1..Mi` to another amount of the same length.
    Raise(usize),
    Restore(usize),
    Remove(usize),
    /// Gives a file the content of the next.
    Overwrite(usize),
    /// Moves it out of its folder, and leaves a link.
    Link(usize),
    Break(usize),
    /// Puts a file beside it, under a name that means something to one of the tools.
    Add(usize, (&'static str, &'static str)),
}

const ADDITIONS: [(&str, &str); 4] = [
    ("kustomization.yml", "namePrefix: second-\n"),
    (".helmignore", "*.txt\n"),
    ("values.schema.json", r#"{"required": ["absent"]}"#),
    ("added.yaml", "{apiVersion: v1, kind: Pod, metadata: {name: added}, spec: {containers: [{name: a, image: a}]}}"),
];

impl Edited {
    fn new() -> Option<Self> {
        if lacks("helm") || lacks("kustomize") {
            return None;
        }
        let root = repository().join("tests/cached");
        let paths = WalkDir::new(&root).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
        let read = |path: PathBuf| {
            (path.strip_prefix(&root).unwrap().display().to_string(), fs::read_to_string(&path).unwrap())
        };
        let files = paths.filter(|path| path.is_file()).map(read).collect();
        let edited = Self { folder: Scratch::new(), cache: Scratch::new(), files };
        edited.files.iter().for_each(|(name, text)| edited.save(name, text));
        Some(edited)
    }

    /// Every file has the same date, so that a cache which went by dates would be caught.
    fn save(&self, name: &str, text: &str) {
        self.folder.write(name, text);
        File::options().write(true).open(self.folder.path(name)).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }

    fn apply(&self, edit: Edit) {
        let file = |index: usize| &self.files[index % self.files.len()];
        let now = |index| fs::read_to_string(self.folder.path(&file(index).0)).unwrap_or_default();
        match edit {
            Edit::Raise(index) => self.save(&file(index).0, &raised(&now(index))),
            Edit::Restore(index) => self.save(&file(index).0, &file(index).1),
            Edit::Remove(index) => drop(fs::remove_file(self.folder.path(&file(index).0))),
            Edit::Overwrite(index) => self.save(&file(index).0, &file(index + 1).1),
            Edit::Break(index) => self.save(&file(index).0, &format!("{}\n{{{{ [", now(index))),
            Edit::Link(index) => {
                let moved = format!("moved/{index}.txt");
                self.save(&moved, &now(index));
                self.apply(Edit::Remove(index));
                symlink(self.folder.path(&moved), self.folder.path(&file(index).0)).unwrap();
            }
            Edit::Add(index, (name, text)) => {
                self.save(&PathBuf::from(&file(index).0).with_file_name(name).to_string_lossy(), text);
            }
        }
    }

    fn pods(&self, flag: Option<&str>) -> String {
        let mut podfit = command(self.folder.root());
        podfit.env("PODFIT_CACHE_DIR", self.cache.root()).args(["pods", "--format=json"]).args(flag);
        finish(&mut podfit, b"").to_string()
    }
}

fn raised(text: &str) -> String {
    (100..200)
        .fold(text.to_owned(), |text, amount| text.replace(&format!("{amount}Mi"), &format!("{}Mi", amount + 100)))
}

#[test]
fn an_amount_that_is_edited_in_any_file_shows() {
    let Some(edited) = Edited::new() else { return };
    let first = edited.pods(None);
    assert!(!first.contains("standard error"), "{first}");
    let with_amount = edited.files.iter().enumerate().filter(|(_, (_, text))| raised(text) != *text);
    let mut tried = 0;
    for (index, (name, text)) in with_amount {
        edited.apply(Edit::Raise(index));
        let amount = (200..300_u64).find(|amount| raised(text).contains(&format!("{amount}Mi"))).unwrap();
        let bytes = (amount << 20).to_string();
        assert!(!first.contains(&bytes) && edited.pods(None).contains(&bytes), "{name}");
        tried += 1;
    }
    assert!(tried > 15);
    assert_eq!(edited.pods(None), edited.pods(Some("--no-cache")));
}

fn edit() -> impl Strategy<Value = Edit> {
    let kinds = [Edit::Raise, Edit::Restore, Edit::Remove, Edit::Overwrite, Edit::Link, Edit::Break];
    prop_oneof![
        3 => (prop::sample::select(kinds.to_vec()), 0..1000_usize).prop_map(|(kind, file)| kind(file)),
        1 => (0..1000_usize, prop::sample::select(&ADDITIONS[..])).prop_map(|(file, added)| Edit::Add(file, added)),
    ]
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn any_edit_gives_the_same_result_as_no_cache(edits in prop::collection::vec(edit(), 3..7)) {
        let Some(edited) = Edited::new() else { return Ok(()) };
        edited.pods(None);
        for edit in edits {
            edited.apply(edit);
            prop_assert_eq!(edited.pods(None), edited.pods(Some("--no-cache")), "after {:?}", edit);
        }
    }
}
