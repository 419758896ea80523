//! The command line: a file for each command.

mod check;
mod console;
mod fetch;
mod init;
mod input;
mod nodes;
mod pods;
mod rules;
mod setup;
mod simulate;
mod size;

use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use self::console::{Console, Failure};
use crate::source::InputError;
use crate::{crash, words};

/// The exit code of a command that could not do its job.
const COULD_NOT_RUN: u8 = 2;

/// Says what Kubernetes will do with your manifests: who is admitted, where pods land, and who is evicted.
#[derive(Debug, Parser)]
#[command(name = "podfit", bin_name = "podfit", version, args_conflicts_with_subcommands = true)]
#[command(after_help = "Without a command, podfit runs `check`. Exit codes: 0 passed, 1 findings, 2 could not run.")]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    check: check::Args,
    /// When to colour the output.
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    color: clap::ColorChoice,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Report scheduling, preemption and eviction hazards.
    Check(check::Args),
    /// Report what a change does to the cluster: new findings, changed workloads, and pools before and after.
    Diff(check::diff::Args),
    /// Show what each workload becomes: QoS class, priority, requests, eligible nodes.
    Pods(pods::Args),
    /// Place every pod on the inventory, and try what-ifs.
    Simulate(simulate::Args),
    /// Find the fewest nodes that each pool needs.
    Size(size::Args),
    /// Show the inventory's nodes, and what DaemonSets leave of them.
    Nodes(nodes::Args),
    /// Download the charts and repositories that the input declares, for the other commands to read.
    Fetch(fetch::Args),
    /// List the rules.
    Rules(rules::ListArgs),
    /// Show a rule's page.
    Explain(rules::ExplainArgs),
    /// Write a podfit.yaml for this project.
    Init(init::Args),
    /// Print a JSON Schema.
    Schema(setup::SchemaArgs),
    /// Print a shell's completion script.
    Completions(setup::CompletionsArgs),
}

/// How a command that did its job ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Passed,
    Failed,
}

impl Status {
    fn failed_if(has_failed: bool) -> Self {
        if has_failed { Self::Failed } else { Self::Passed }
    }
}

type Result<T = Status> = std::result::Result<T, Failure>;

/// Runs podfit on the process's arguments.
pub fn run() -> ExitCode {
    // Before parsing, since `check` would refuse the options of the command that was meant.
    if let Some(error) = misspelt_command() {
        return refuse_arguments(error.into());
    }
    let Cli { command, check, color } = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) if error.use_stderr() => return refuse_arguments(error.into()),
        Err(help) => help.exit(),
    };
    let console = Console::new(color);
    let arguments: Vec<_> = std::env::args_os().skip(1).map(|word| format!(" {}", word.display())).collect();
    let input = format!("the input of `podfit{}`", arguments.concat());
    let result = crash::catch(&input, || dispatch(command, check, &console)).unwrap_or_else(|crash| Err(crash.into()));
    console.finish(result.as_ref().err());
    match result {
        Ok(Status::Passed) => ExitCode::SUCCESS,
        Ok(Status::Failed) => ExitCode::FAILURE,
        Err(_) => ExitCode::from(COULD_NOT_RUN),
    }
}

fn refuse_arguments(failure: Failure) -> ExitCode {
    Console::new(clap::ColorChoice::Auto).finish(Some(&failure));
    ExitCode::from(COULD_NOT_RUN)
}

/// The first argument, if it names nothing and is more like a command than like any file here.
fn misspelt_command() -> Option<InputError> {
    let typed = std::env::args_os().nth(1)?.into_string().ok()?;
    let is_word = typed.chars().all(|character| character.is_ascii_alphabetic());
    if !is_word || typed == "help" || Command::has_subcommand(&typed) || Path::new(&typed).exists() {
        return None;
    }
    let entries = Path::new(".").read_dir().into_iter().flatten().flatten();
    let files: Vec<_> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    let cli = Cli::command();
    let commands = cli.get_subcommands().map(clap::Command::get_name);
    let nearest = words::nearest(&typed, files.iter().map(String::as_str).chain(commands))?;
    let error = InputError::new(format!("`{typed}` is neither a command nor a path"));
    Command::has_subcommand(nearest).then(|| error.help(format!("did you mean `podfit {nearest}`?")))
}

fn dispatch(command: Option<Command>, check: check::Args, console: &Console) -> Result {
    if let Some(help) = check.late_command() {
        return Err(InputError::new("the command must come before its options").help(help).into());
    }
    // The main thread works too, since glibc grows any other thread's heap a page at a time.
    let threads = rayon::ThreadPoolBuilder::new().use_current_thread().build_global();
    threads.map_err(|error| InputError::new(format!("cannot start a thread: {error}")))?;
    match command.unwrap_or(Command::Check(check)) {
        Command::Check(args) => check::run(&args, console),
        Command::Diff(args) => check::diff::run(&args, console),
        Command::Pods(args) => pods::run(&args, console),
        Command::Simulate(args) => simulate::run(&args, console),
        Command::Size(args) => size::run(&args, console),
        Command::Nodes(args) => nodes::run(&args, console),
        Command::Fetch(args) => fetch::run(args, console),
        Command::Init(args) => init::run(&args, console),
        Command::Rules(args) => rules::list(&args, console),
        Command::Explain(args) => rules::explain(&args, console),
        Command::Schema(args) => setup::schema(&args, console),
        Command::Completions(args) => setup::completions(&args, console),
    }
}
