"""The `gpu-textdet` program."""

import typer

from gpu_textdet.cli.bench import bench
from gpu_textdet.cli.console import with_plain_errors
from gpu_textdet.cli.detect import detect, read
from gpu_textdet.cli.evaluate import evaluate
from gpu_textdet.cli.export import export
from gpu_textdet.cli.option_groups import with_option_groups
from gpu_textdet.cli.teach import teach
from gpu_textdet.cli.train import train

app = typer.Typer(
    help="Find text in photos, in bulk, on a GPU or a CPU.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_COMMANDS = {
    "detect": detect,
    "read": read,
    "export": export,
    "eval": evaluate,
    "train": train,
    "teach": teach,
    "bench": bench,
}
for name, command in _COMMANDS.items():
    app.command(name)(with_plain_errors(with_option_groups(command)))  # type: ignore[arg-type]
