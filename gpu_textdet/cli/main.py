"""The `gpu-textdet` program."""

import typer

from gpu_textdet.cli.console import with_plain_errors
from gpu_textdet.cli.detect import detect
from gpu_textdet.cli.evaluate import evaluate
from gpu_textdet.cli.train import train

app = typer.Typer(
    help="Find text in photos, in bulk, on a GPU or a CPU.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("detect")(with_plain_errors(detect))
app.command("eval")(with_plain_errors(evaluate))
app.command("train")(with_plain_errors(train))
