"""What programs rely on, as lists of facts: the same code reads a release's and today's."""

import inspect
import json
from typing import Literal, get_args, get_origin, get_type_hints

import typer

import nextact
from nextact.cli import app

# Only `session()` makes these, so their constructors are not public.
_MADE_FOR_YOU = ("Session", "AsyncSession", "LocalSession", "Reply")
_SPECIAL_METHODS = ("__init__", "__enter__", "__exit__", "__aenter__", "__aexit__")


def losses(released, today):
    """Facts that are gone, and new demands of something that was released."""
    released, today = set(released), set(today)
    demands = [fact for fact in today - released if fact.partition(" requires ")[0] in released]
    return sorted(fact for fact in released - today if " requires " not in fact) + sorted(demands)


def http_facts(openapi):
    known = openapi["components"]["schemas"]
    for path, methods in openapi["paths"].items():
        for method, operation in methods.items():
            route = f"{method.upper()} {path}"
            yield route
            for each in operation.get("parameters", ()):
                yield from _schema_facts(f"{route} ?{each['name']}", each["schema"], known, True)
                if each["required"]:
                    yield f"{route} requires {each['name']}"
            bodies = {"request": operation.get("requestBody", {}), **operation["responses"]}
            for name, body in bodies.items():
                for content in body.get("content", {}).values():
                    place = f"{route} {name} "
                    yield from _schema_facts(place, content["schema"], known, name == "request")
            yield from (f"{route} answers {status}" for status in operation["responses"])


def _schema_facts(place, schema, known, is_input):
    yield place
    if "$ref" in schema:
        yield from _schema_facts(place, known[schema["$ref"].split("/")[-1]], known, is_input)
    for option in schema.get("anyOf", ()):
        yield from _schema_facts(place, option, known, is_input)
    if "type" in schema:
        yield f"{place} may be {schema['type']}"
    if schema.get("default") is not None:
        yield f"{place} defaults to {json.dumps(schema['default'])}"
    yield from (f"{place} may be {json.dumps(value)}" for value in schema.get("enum", ()))
    for name in schema.get("required", ()):
        yield f"{place} {'requires' if is_input else 'always has'} {name}"
    parts = {f".{name}": part for name, part in schema.get("properties", {}).items()}
    parts |= {"[]": schema.get("items"), ".*": schema.get("additionalProperties")}
    for step, part in parts.items():
        if isinstance(part, dict):
            yield from _schema_facts(place + step, part, known, is_input)


def command_facts(place="nextact", command=None):
    command = command or typer.main.get_command(app)
    yield place
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    for each in command.params:
        flags = [*each.opts, *each.secondary_opts]
        names = [f"argument {arguments.index(each)}"] if each in arguments else flags
        for name in names:
            yield from (f"{place} {name} {fact}" for fact in _parameter_facts(each))
        if each.required:
            yield f"{place} requires {names[0]}"
    for name, below in getattr(command, "commands", {}).items():
        yield from command_facts(f"{place} {name}", below)


def _parameter_facts(parameter):
    yield "is a switch" if getattr(parameter, "is_flag", False) else "takes a value"
    if parameter.multiple or parameter.nargs == -1:
        yield "may be repeated"
    kind = parameter.type_descriptor.annotation
    if get_origin(kind) is Literal:
        yield from (f"may be {choice}" for choice in get_args(kind))
    # Where settings hold the default, the help shows it. Several words are prose, not a value.
    shown = parameter.show_default
    if parameter.default is not None:
        yield f"defaults to {parameter.default}"
    elif isinstance(shown, str) and " " not in shown:
        yield f"defaults to {shown}"


def python_facts():
    for name in nextact.__all__:
        yield name
        public = getattr(nextact, name)
        if not inspect.isclass(public):
            continue
        for base in public.__mro__[1:]:
            if base.__name__ in (*nextact.__all__, "Exception", "Env", "BaseModel"):
                yield f"{name} extends {base.__name__}"
        for member, value in inspect.getmembers_static(public):
            is_hidden = member.startswith("_") and member not in _SPECIAL_METHODS
            if is_hidden or (member == "__init__" and name in _MADE_FOR_YOU):
                continue
            if isinstance(value, property) and _is_ours(value.fget):
                yield f"{name}.{member}"
            elif inspect.isfunction(value) and _is_ours(value):
                yield from _signature_facts(f"{name}.{member}", value)
    schema = nextact.Reply.model_json_schema()
    # As input: a stored reply, or an older service's, must still make a `Reply`.
    yield from _schema_facts("Reply", schema, schema["$defs"], True)


def _is_ours(function):
    return function.__module__.split(".")[0] == "nextact"


def _signature_facts(place, function):
    yield place
    yield f"{place} is {'async' if inspect.iscoroutinefunction(function) else 'blocking'}"
    _, *parameters = inspect.signature(function).parameters.values()
    for position, each in enumerate(parameters):
        if each.kind is each.VAR_KEYWORD:
            for typed_dict in get_args(get_type_hints(function)[each.name]):
                yield from (f"{place} takes {key}=" for key in typed_dict.__annotations__)
        elif each.kind is not each.VAR_POSITIONAL:
            if each.kind is not each.KEYWORD_ONLY:
                yield f"{place} takes {each.name} at position {position}"
            if each.kind is not each.POSITIONAL_ONLY:
                yield f"{place} takes {each.name}="
            if each.default is each.empty:
                yield f"{place} requires {each.name}"
            elif not callable(each.default):
                yield f"{place} {each.name} defaults to {each.default!r}"


def environments(release):
    """Each one's spaces. Those on the release's own files start the same way, too."""
    own = {"domains": [release / "domains"]}
    tracker = str(release / "trackers" / "tiny-tracker")
    return {
        "AgendaEnv()": _spaces(nextact.AgendaEnv()),
        "AgendaEnv(restaurants+hotels)": _spaces(nextact.AgendaEnv("restaurants+hotels")),
        "TextEnv()": _spaces(nextact.TextEnv()),
        "AgendaEnv(cabins+walks)": _started(nextact.AgendaEnv("cabins+walks", **own)),
        "TextEnv(teas)": _started(nextact.TextEnv("teas", tracker=tracker, **own)),
    }


def _spaces(env):
    return {
        "observation_space": str(env.observation_space),
        "action_space": str(env.action_space),
        "action_names": list(env.action_names),
    }


def _started(env):
    observation, info = env.reset(seed=0)
    first = {"observation": observation.tolist(), "mask": info["action_mask"].tolist()}
    return _spaces(env) | {"first": first}
