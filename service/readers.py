"""Choosing the reader, for whatever takes turns in its own process."""

from typing import Literal

from nextact.dialogue.errors import NextactError, check_choice
from nextact.dialogue.state.inputs import Reader


def chosen_reader(
    reader: str, url: str | None, model: str | None, timeout: float | None
) -> Reader | None:
    """None for the default. What a language model is not given comes from the environment."""
    check_choice("reader", reader, Literal["words", "llm"])
    if reader == "words":
        if url or model:
            raise NextactError("invalid_settings", "--llm-url and --llm-model need --reader llm.")
        return None
    # Imported late, since the default reader needs no HTTP client.
    from nextact.service.language_model import LanguageModel
    from nextact.service.settings import ReaderSettings, read_settings

    given = {"reader": reader, "llm_url": url, "llm_model": model, "llm_timeout": timeout}
    return LanguageModel(read_settings(ReaderSettings, given))
