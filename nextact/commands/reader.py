"""`nextact reader`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from nextact.commands.common import needing_train_extra
from nextact.options import ReaderModel

app = typer.Typer(help="The model behind the default reader.", no_args_is_help=True)


@app.command()
def fetch(reader_model: ReaderModel = None) -> None:
    """Download the pretrained English encoder (23 MB), unless it is there already."""
    from nextact.models.reader import encoder

    folder = reader_model or encoder.default_folder()
    if not encoder.is_fetched(folder):
        encoder.fetch(folder)
    typer.echo(f"The reader's encoder is in {folder}.")


@app.command()
def train(
    out: Annotated[Path, typer.Option(metavar="DIR")] = Path("build/reader"),
    corpora: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Public corpora to train on as well.")
    ] = None,
    epochs: Annotated[int | None, typer.Option(min=1, show_default="as the bundled one")] = None,
    seed: int = 0,
    reader_model: ReaderModel = None,
) -> None:
    """Train the tagger anew on the project's labelled sentences. No domain needs this."""
    from nextact.models.reader.encoder import Encoder, default_folder

    with needing_train_extra():
        from nextact.training.reader import learning

    logging.getLogger(learning.__name__).setLevel(logging.INFO)
    settings = learning.Settings(epochs=epochs or learning.Settings.epochs, seed=seed)
    learning.train(out, corpora, Encoder(reader_model or default_folder()), settings)
    typer.echo(f"The tagger is in {out}.")
