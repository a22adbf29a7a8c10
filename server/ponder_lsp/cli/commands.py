"""The command line's commands and their options."""

import sys
from pathlib import Path

import click

from ponder_lsp import __version__
from ponder_lsp.errors import PonderError
lazy from ponder_lsp.cli.ask import Options
lazy from ponder_lsp.cli.ask import run as run_ask
lazy from ponder_lsp.cli.doctor import run as run_doctor
lazy from ponder_lsp.cli.setup import run as run_setup
lazy from ponder_lsp.cli.undo import run_undo

folder_option = click.option(
    "-C",
    "folder",
    metavar="DIR",
    default=".",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="The workspace; the current folder by default.",
)


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except PonderError as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def command_line() -> None:
    """A coding agent for every editor. With no command, or --stdio, it is a language server."""


@command_line.command()
@click.argument("prompt", nargs=-1)
@folder_option
@click.option("--apply", is_flag=True, help="Apply the edits without asking, if the run ends well.")
@click.option("--json", "as_json", is_flag=True, help="Print one event a line.")
@click.option("--allow", metavar="PREFIX", multiple=True, help="Commands that need no approval.")
@click.option("--model", metavar="NAME", help="The model; `local` is the embedded one.")
@click.option("--plan", is_flag=True, help="Look and answer, but change nothing.")
@click.option("--continue", "resume", is_flag=True, help="Go on with the last conversation.")
def ask(
    prompt: tuple[str, ...],
    folder: Path,
    apply: bool,
    as_json: bool,
    allow: tuple[str, ...],
    model: str | None,
    plan: bool,
    resume: bool,
) -> None:
    """Run the agent here: see its steps, then its diff. Piped input is added as context."""
    flags = {"model": model, "allow": list(allow)}
    sys.exit(run_ask(Options(" ".join(prompt), folder, flags, apply, as_json, plan, resume)))


@command_line.command()
@folder_option
def undo(folder: Path) -> None:
    """Revert the project's last accept, such as that of `ask --apply`."""
    run_undo(folder)


@command_line.command()
def setup() -> None:
    """Choose a provider and paste a key, pick an Ollama model, or take the embedded one."""
    run_setup()


@command_line.command()
@folder_option
def doctor(folder: Path) -> None:
    """Show each setting and its source, try the model, and say how to fix what fails."""
    sys.exit(run_doctor(folder))
