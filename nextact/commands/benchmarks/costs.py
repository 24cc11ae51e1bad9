"""`nextact benchmark speed` and `scale`."""

import typer

from nextact.commands.common import AsJson, Dialogues, DomainFolders, markdown_table, print_json

_ERROR_RATE = 0.15


def speed(
    domains: DomainFolders = None, dialogues: Dialogues = 1000, as_json: AsJson = False
) -> None:
    """Simulated turns a second on one core at 15% error, and the cost of a single turn."""
    from nextact.benchmarks.speed import turn_microseconds, turns_per_second
    from nextact.dialogue.decide.rules import RulePolicy
    from nextact.dialogue.domain.folders import load_domains
    from nextact.models.policies import DEFAULT_POLICY, find_checkpoint, load_policy
    from nextact.simulator.task import Task, task_domains

    loaded = load_domains(domains or ())
    each = task_domains(None, loaded)
    tasks = [Task([domain], _ERROR_RATE) for domain in each]
    tasks += [Task(each[:2], _ERROR_RATE)] if len(each) > 1 else []
    comnet, fewer = load_policy(find_checkpoint(DEFAULT_POLICY)), max(dialogues // 4, 1)
    rates = [
        {
            "task": task.name,
            "rules_turns_per_second": turns_per_second(RulePolicy(), loaded, task, dialogues),
            "comnet_turns_per_second": turns_per_second(comnet, loaded, task, fewer),
            "comnet_turn_microseconds": turn_microseconds(comnet, loaded, task, fewer),
        }
        for task in tasks
    ]
    if as_json:
        print_json({"ser": _ERROR_RATE, "tasks": rates})
        return
    header = ["Task", "`rules`, turns a second", "`comnet`, turns a second"]
    rows = [list(map(format, rate.values(), ("", ",.0f", ",.0f", ".0f"))) for rate in rates]
    typer.echo(markdown_table([[*header, "`comnet`, one turn alone, µs"], *rows]))


def scale(dialogues: Dialogues = 300, as_json: AsJson = False) -> None:
    """The cost of loading a catalogue, and of a turn of `comnet`, as its rows grow."""
    from nextact.benchmarks.scale import SIZES, measure_scale
    from nextact.models.policies import DEFAULT_POLICY, find_checkpoint, load_policy

    policy = load_policy(find_checkpoint(DEFAULT_POLICY))
    sizes = [measure_scale(policy, rows, dialogues) for rows in SIZES]
    if as_json:
        print_json({"sizes": sizes})
        return
    forms = (",", ".2f", ".1f", ".1f", ".0f", ".0f", ".0f", ",.0f")
    rows = [
        ["" if n is None else format(n, form) for n, form in zip(size.values(), forms, strict=True)]
        for size in sizes
    ]
    header = ["Rows", "Load, s", "Memory, MB", "Start, s", "Peak, MB", "A turn, µs", "A query, µs"]
    typer.echo(markdown_table([[*header, "Unknown names, µs"], *rows]))
