"""`nextact domain`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from nextact.commands.common import print_json
from nextact.dialogue.errors import NextactError
from nextact.options import AsJson

if TYPE_CHECKING:
    from nextact.dialogue.domain.domain import Domain
    from nextact.dialogue.domain.transactions import Detail, Transaction

app = typer.Typer(help="Make a domain from a table, and check one.", no_args_is_help=True)

_VALUES_SHOWN = 5


@app.command()
def init(
    file: Annotated[
        Path | None,
        typer.Argument(help="CSV, TSV, xlsx, SQLite, or a JSON array. A --schema may need none."),
    ] = None,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder of domains to add to.")
    ] = Path("domains"),
    name: Annotated[
        str | None, typer.Option(help="The domain's name.", show_default="the file's name")
    ] = None,
    search: Annotated[
        str | None, typer.Option(metavar="a,b,c", help="The columns to search by.")
    ] = None,
    name_column: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column with the rows' names.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="In a workbook with several.")] = None,
    table: Annotated[str | None, typer.Option(help="In an SQLite file with several.")] = None,
    schema: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A Schema-Guided schema for the table.")
    ] = None,
    service: Annotated[
        str | None, typer.Option(help="In that schema.", show_default="the best fit")
    ] = None,
    decimal: Annotated[
        Literal["comma", "point"] | None,
        typer.Option(help="The decimal mark, which settles 1.050."),
    ] = None,
    dates: Annotated[
        Literal["dmy", "mdy"] | None, typer.Option(help="The order, which settles 03/04/2026.")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(help="If not UTF-8, UTF-16 or Windows-1252.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a domain of this name.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Propose a domain for a table, and write it as a file that you can edit.

    In --json, each column's `role` is `name`, `search`, `info`, `rule` or `unused`.

    With a Schema-Guided --schema, the table has a column for each slot of the service's results.
    A searching intent's slots become search slots. A transactional intent becomes a transaction,
    whose other slots are details, and whose own results are what it `gives`. Defaults are kept,
    except for dates. Without a table, the domain has no rows and only books.
    """
    from nextact.dialogue.domain.domain_file import load_domain_file
    from nextact.importer.importer import import_service, import_table

    columns = [each for each in search.split(",") if each.strip()] if search else None
    if file is None and schema:
        made = import_service(schema, out, name, service, overwrite)
    elif file is None:
        raise NextactError("invalid_domain", "Give a table, or the --schema of a service.")
    else:
        made = import_table(
            file,
            out,
            name,
            columns,
            name_column,
            sheet,
            encoding,
            overwrite,
            table=table,
            decimal=decimal and {"comma": ",", "point": "."}[decimal],
            dates=dates,
            schema=schema,
            service=service,
        )
    roles = [
        {"column": r.column.header, "slot": r.column.slot, "role": r.kind, "reason": r.reason}
        for r in made.roles
    ]
    loaded = load_domain_file(made.domain_file) if schema else None
    if as_json:
        print_json(
            {
                "name": made.name,
                "rows": made.rows,
                "withheld": made.withheld,
                "file": str(made.domain_file),
                "columns": roles,
                "transactions": list(loaded.transactions) if loaded else [],
                "notes": made.notes,
            }
        )
        return
    typer.echo(_heading(made.name, made.rows, made.withheld))
    width = max((len(role["slot"]) for role in roles), default=0)
    for role in roles:
        typer.echo(f"  {role['role']:<7} {role['slot']:<{width}}  {role['reason']}")
    if loaded:
        _show_bookings(loaded)
    for note in made.notes:
        typer.echo(f"Note: {note}")
    typer.echo(f"Wrote {made.domain_file}. Serve it with: nextact serve --domains {out}")


@app.command()
def check(
    path: Annotated[Path, typer.Argument(help="A domain file, or a folder of them.")],
    as_json: AsJson = False,
) -> None:
    """Say what was understood, and what is probably wrong. Rows count from 1, under the header."""
    from nextact.dialogue.domain.folders import load_path

    domains = load_path(path)
    reports = [_report(domain, domains) for domain in domains]
    if as_json:
        print_json(reports[0] if len(reports) == 1 else {"domains": reports})
        return
    for domain, report in zip(domains, reports, strict=True):
        heading = _heading(domain.name, report["rows"], report["withheld"])
        typer.echo(f"{domain.name}: rows from the backend" if domain.is_live else heading)
        for slot, count in report["search_slots"].items():
            examples = ", ".join(map(repr, domain.slots[slot].values[:_VALUES_SHOWN]))
            typer.echo(f"  search {slot} ({count}): {examples}{', ...' * (count > _VALUES_SHOWN)}")
        if domain.has_catalogue:
            typer.echo(f"  info   {', '.join(report['info_slots'])}")
        _show_bookings(domain)
        if domain.rules.only:
            typer.echo(f"  only   {', '.join(map(str, domain.rules.only))}")
        for link in report["idle_links"]:
            typer.echo(f"Note: {link['slot']} links to {link['link']}, which is not loaded: idle.")
        for each in report["warnings"]:
            row = f", row {each['row']}" if each["row"] else ""
            kind = "detail" if each["column"] in domain.details else "column"
            column = f", {kind} {each['column']}" if each["column"] else ""
            typer.echo(f"Warning: {each['file']}{row}{column}: {each['detail']}")


def _show_bookings(domain: "Domain") -> None:
    for name, detail in domain.details.items():
        is_optional = all(name in domain.details_of(each) for each in domain.transactions)
        is_needed = any(name in own.needed for own in domain.transactions.values())
        is_needed |= not is_optional or bool(domain.lookups and not domain.transactions)
        typer.echo(f"  detail {name}: {_described(detail, is_needed)}")
    for name, transaction in domain.transactions.items():
        typer.echo(f"  transaction {name}: {_terms(transaction)}")
    for name, lookup in domain.lookups.items():
        needs = ", ".join(" or ".join(need) for need in lookup.needs) or "no detail"
        typer.echo(f"  lookup {name}: needs {needs}")
    for name, topic in domain.topics.items():
        typer.echo(f"  topic  {name} ({len(topic.asks)}){': hands off' * topic.handoff}")


def _described(detail: "Detail", is_needed: bool) -> str:
    parts = [
        " or ".join(map(repr, detail.values)) or detail.type,
        detail.min and f"at least {detail.min}",
        detail.max and f"at most {detail.max}",
        detail.not_before and f"not before {detail.not_before}",
        detail.not_after and f"not after {detail.not_after}",
        detail.default and f"by default {detail.default}",
        detail.suggest and f"suggested by {' or '.join(detail.suggest)}",
        detail.private and "private",
        not is_needed and "never asked for, as no transaction needs it",
    ]
    return ", ".join(part for part in parts if isinstance(part, str))


def _terms(transaction: "Transaction") -> str:
    needs = [" or ".join(need) for need in transaction.needs] or ["no detail"]
    parts = {"needs": needs, "gives": transaction.gives, "allows": transaction.allows}
    parts["is found by"] = [" and ".join(keys) for keys in transaction.find_by]
    parts["checks"] = transaction.check or ()
    return "; ".join(f"{verb} {', '.join(names)}" for verb, names in parts.items() if names)


def _heading(name: str, rows: int, withheld: int) -> str:
    never = f", of which {withheld:,} withheld by the `only` rules" if withheld else ""
    return f"{name}: {rows:,} rows{never}" if rows else f"{name}: no rows"


def _report(domain: "Domain", loaded: Sequence["Domain"]) -> dict[str, Any]:
    from nextact.dialogue.domain.checking import findings_of, idle_links

    return domain.summary() | {
        "rows": len(domain.catalogue.rows) + domain.withheld,
        "withheld": domain.withheld,
        "idle_links": idle_links(domain, loaded),
        "warnings": findings_of(domain, loaded),
    }
