"""`nextact corpus`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from nextact.dialogue.errors import NextactError
from nextact.options import DomainFolders, KeepBuiltin, Seed, TextTask


def corpus(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write to.")],
    task: TextTask = None,
    domains: DomainFolders = None,
    builtin: KeepBuiltin = False,
    dialogues: Annotated[
        int, typer.Option(min=1, help="To train on, in each domain. A quarter as many test.")
    ] = 2000,
    seed: Seed = 0,
) -> None:
    """Generate dialogues in text domains, as files in SimDial's layout."""
    from nextact.dialogue.domain.folders import load_domains
    from nextact.dialogue.files import write_atomically
    from nextact.simulator.simdial.corpus import generate_corpus, splits
    from nextact.simulator.task import task_domains

    chosen = task_domains(task, load_domains(domains or (), builtin), text_domains=True)
    files = {
        out / f"{domain.name}-{split}.json": (domain, numbers)
        for domain in chosen
        for split, numbers in splits(dialogues).items()
    }
    if taken := [path for path in files if path.exists()]:
        raise NextactError("out_taken", f"{taken[0]} exists. Choose another --out.")
    for path, (domain, numbers) in files.items():
        write_atomically(path, json.dumps(generate_corpus(domain, numbers, seed)).encode())
        typer.echo(path)
