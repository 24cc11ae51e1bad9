"""`nextact serve`. Its flags come from `service/settings.py`."""

from typing import Any

from nextact.commands.flags import flags_from
from nextact.options import DomainFolders
from nextact.service.settings import ServiceSettings, read_service_settings

# Keys are variables only, since other users of a machine can read a command line.
_NOT_MADE_FLAGS = ("domains", "api_keys", "llm_key")


@flags_from(ServiceSettings, [n for n in ServiceSettings.model_fields if n not in _NOT_MADE_FLAGS])
def serve(domains: DomainFolders = None, **flags: Any) -> None:
    """Run the HTTP service. Each option is also a variable, such as NEXTACT_PORT.

    To require a bearer key, list the keys in NEXTACT_API_KEYS, with commas between them.
    """
    from nextact.serving import run_service

    run_service(read_service_settings(domains=domains, **flags))
