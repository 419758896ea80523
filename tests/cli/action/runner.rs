//! As much of a GitHub runner as action.yml needs: expressions, step outputs, the cache and workflow commands.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use super::github::GitHub;
use crate::support::{Scratch, array, finish, text};

pub const TOKEN: &str = "token-of-the-job";

pub struct Runner {
    /// Where the action is unpacked.
    pub action: PathBuf,
    pub path: String,
    /// `RUNNER_OS` and `RUNNER_ARCH`.
    pub platform: [&'static str; 2],
    /// The job's server.
    pub github: GitHub,
    /// What the event adds to the environment of each step.
    pub event: Vec<(&'static str, String)>,
    /// The cache outlasts a job.
    pub disk: Scratch,
}

#[derive(Debug, Default)]
pub struct Job {
    /// Of the step that failed, or 0.
    pub code: i32,
    pub log: String,
    pub summary: String,
    pub outputs: BTreeMap<String, String>,
}

impl Job {
    /// The lines that a runner would obey, besides those that stop and resume commands.
    pub fn commands(&self) -> Vec<&str> {
        let (mut commands, mut resume) = (Vec::new(), None);
        for line in self.log.lines().map(str::trim_start) {
            if let Some(awaited) = &resume {
                resume = (line != *awaited).then(|| String::clone(awaited));
            } else if let Some(token) = line.strip_prefix("::stop-commands::") {
                resume = Some(format!("::{token}::"));
            } else if line.starts_with("::") || line.contains("##[") {
                commands.push(line);
            }
        }
        assert_eq!(resume, None, "commands are left stopped");
        commands
    }
}

/// What expressions can name, such as `inputs.paths`.
struct Context(BTreeMap<String, String>);

impl Context {
    fn get(&self, name: &str) -> &str {
        assert!(name.starts_with("steps.") || self.0.contains_key(name), "`{name}` is not declared");
        self.0.get(name).map_or("", String::as_str)
    }

    fn expand(&self, value: &Value) -> &str {
        self.get(text(value).strip_prefix("${{ ").and_then(|rest| rest.strip_suffix(" }}")).unwrap())
    }

    fn holds(&self, condition: &str) -> bool {
        condition.split(" && ").all(|test| match test.split(' ').collect::<Vec<_>>()[..] {
            [name, operator, literal] => (self.get(name) == literal.trim_matches('\'')) == (operator == "=="),
            _ => panic!("not a comparison: {test}"),
        })
    }
}

fn entries(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flatten()
}

impl Runner {
    pub fn new(action: &Path) -> Self {
        Self {
            action: action.to_owned(),
            path: std::env::var("PATH").unwrap(),
            platform: ["Linux", "X64"],
            github: GitHub::start(),
            event: Vec::new(),
            disk: Scratch::new(),
        }
    }

    pub fn run(&self, workspace: &Path, inputs: &[(&str, &str)]) -> Job {
        let action: Value = serde_yaml::from_slice(&fs::read(self.action.join("action.yml")).unwrap()).unwrap();
        let defaults = entries(&action["inputs"]).map(|(name, input)| (name.as_str(), text(&input["default"])));
        let defaults = defaults.map(|(name, value)| (name, if value == "${{ github.token }}" { TOKEN } else { value }));
        let inputs = defaults.chain(inputs.iter().copied());
        let mut context = Context(inputs.map(|(name, value)| (format!("inputs.{name}"), value.to_owned())).collect());
        let mut job = Job::default();
        let _ = fs::remove_dir_all(self.disk.path("temp"));
        self.disk.write("temp/summary", "");
        for step in array(&action["runs"]["steps"]) {
            if job.code != 0 || step["if"].as_str().is_some_and(|condition| !context.holds(condition)) {
                continue;
            }
            self.disk.write("temp/output", "");
            match step["uses"].as_str() {
                Some(used) => self.cache(used, &step["with"], &context),
                None => self.script(step, workspace, &context, &mut job),
            }
            for (name, value) in self.disk.read("temp/output").lines().map(|line| line.split_once('=').unwrap()) {
                context.0.insert(format!("steps.{}.outputs.{name}", text(&step["id"])), value.to_owned());
            }
        }
        let output = |(name, output): (&String, &Value)| (name.clone(), context.expand(&output["value"]).to_owned());
        Job {
            summary: self.disk.read("temp/summary"),
            outputs: entries(&action["outputs"]).map(output).collect(),
            ..job
        }
    }

    fn script(&self, step: &Value, workspace: &Path, context: &Context, job: &mut Job) {
        let script = text(&step["run"]);
        assert!(!script.contains("${{"), "an expression would be read as shell code: {script}");
        let mut bash = Command::new(text(&step["shell"]));
        bash.args(["--noprofile", "--norc", "-eo", "pipefail", "-c", script]).current_dir(workspace).env_clear();
        bash.envs([("PATH", self.path.as_str()), ("RUNNER_OS", self.platform[0]), ("RUNNER_ARCH", self.platform[1])])
            .env("GITHUB_SERVER_URL", &self.github.url)
            .env("GITHUB_ACTION_PATH", &self.action)
            .env("GITHUB_WORKSPACE", workspace)
            .env("GITHUB_OUTPUT", self.disk.path("temp/output"))
            .env("GITHUB_STEP_SUMMARY", self.disk.path("temp/summary"))
            .env("RUNNER_TEMP", self.disk.path("temp"))
            .envs(self.event.iter().cloned())
            .envs(entries(&step["env"]).map(|(name, value)| (name, context.expand(value))));
        let output = finish(&mut bash, b"");
        job.code = output.code;
        job.log.extend([output.stdout, output.stderr]);
    }

    fn cache(&self, used: &str, with: &Value, context: &Context) {
        let (key, path) = (context.expand(&with["key"]), Path::new(context.expand(&with["path"])));
        let copy = |from: &Path, to: &Path| {
            fs::create_dir_all(to.parent().unwrap()).unwrap();
            assert_eq!(finish(Command::new("cp").arg("-R").args([from, to]), b"").code, 0);
        };
        if used.starts_with("actions/cache/save@") {
            assert!(!self.saved().iter().any(|saved| saved == key), "an entry cannot be replaced");
            assert!(!path.join("renders").exists(), "pull requests can read what is saved");
            return copy(path, &self.disk.path("cache").join(key));
        }
        let prefix = with.get("restore-keys").map(|prefix| context.expand(prefix));
        let matches = |saved: &String| saved == key || prefix.is_some_and(|prefix| saved.starts_with(prefix));
        if let Some(saved) = self.saved().into_iter().find(matches) {
            copy(&self.disk.path("cache").join(&saved), path);
            self.disk.write("temp/output", format!("cache-hit={}\ncache-matched-key={saved}\n", saved == key));
        }
    }

    /// The keys in the cache.
    pub fn saved(&self) -> Vec<String> {
        let entries = self.disk.path("cache").read_dir().into_iter().flatten().flatten();
        entries.map(|entry| entry.file_name().into_string().unwrap()).collect()
    }
}
