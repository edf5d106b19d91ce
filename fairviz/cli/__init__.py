"""The `fairviz` command. Heavy libraries are imported inside functions, so that help is instant."""

from importlib import import_module
from typing import Any

import click

from fairviz.cli.streams import configure_output_streams
from fairviz.errors import FairvizError
from fairviz.option_names import translate_option_names

# Each is the command of that name in fairviz/cli/<name>.py.
COMMANDS = (
    *("train", "compare", "robustness", "grid", "reproduce"),
    *("audit", "predict", "person", "report"),
    *("sweeps", "inspect", "datasets", "methods"),
)
_INTERRUPTED = 130


class Commands(click.Group):
    def main(self, *args: Any, **kwargs: Any) -> Any:
        configure_output_streams()
        return super().main(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"fairviz.cli.{cmd_name}"), cmd_name) if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except FairvizError as error:
            raise click.ClickException(translate_option_names(str(error), "command")) from None
        except BrokenPipeError:  # click ends quietly on this one
            raise
        except OSError as error:
            raise click.ClickException(str(error)) from None
        except MemoryError:
            raise click.ClickException(
                "Out of memory. Close other programs, or use a smaller table."
            ) from None
        except KeyboardInterrupt:
            click.echo("\nStopped.", err=True)
            ctx.exit(_INTERRUPTED)


@click.group(
    "fairviz",
    cls=Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.option(
    "--port", type=click.IntRange(1, 65535), metavar="N", help="Default: the first free port from 8501."
)
@click.option("--no-browser", is_flag=True, help="Print the dashboard's address without opening it.")
@click.option(
    "--classroom", is_flag=True, help="Serve a room: each visitor has their own work, within limits."
)
@click.option(
    "--address",
    metavar="IP",
    help="Where to listen. Default: 127.0.0.1, or every interface with --classroom. "
    "Beyond loopback, it is always a classroom.",
)
@click.version_option(package_name="fairviz")
@click.pass_context
def main(
    context: click.Context, port: int | None, no_browser: bool, classroom: bool, address: str | None
) -> None:
    """Train fair representations at every fairness weight, then drag a slider over what each one buys.

    With no command, this opens the dashboard, for this computer only.
    """
    if context.invoked_subcommand is None:
        from fairviz.cli.dashboard import open_dashboard

        open_dashboard(port, address, room=classroom, browser=not no_browser)
    elif port or no_browser or classroom or address:
        raise click.UsageError(
            "--port, --no-browser, --classroom and --address are for the dashboard. Give no command."
        )
