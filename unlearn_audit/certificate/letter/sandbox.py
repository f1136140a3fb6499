"""Running a letter's template. A company's own is given plain text, and can reach no file, object or network."""

import traceback
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from unlearn_audit.errors import InputError
from unlearn_audit.resources import TEMPLATES
from unlearn_audit.schema.letter import Letter

if TYPE_CHECKING:
    import jinja2

MAX_CHARACTERS = 2**22
_SEE = "docs/letter.md lists the variables, and what a template may do."


def fill_in(letter: Letter, contents: Mapping[str, Any]) -> str:
    import jinja2

    source = (TEMPLATES / "letter/body.html").read_text("utf-8") if letter.template is None else letter.template
    try:
        return "".join(_at_most(MAX_CHARACTERS, _compiled(source).generate(contents)))
    except jinja2.TemplateSyntaxError as error:
        problem, line = f"The template is not valid Jinja: {error.message}", error.lineno
    except Exception as error:  # A template can make Python raise anything, as by dividing by zero.
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == "<template>"]
        why = "it may read no other file" if isinstance(error, jinja2.TemplateNotFound) else error
        problem, line = f"The template cannot be filled in: {why}", lines[-1] if lines and lines[-1] else 0
    place = f"line {line}" if line else None
    raise InputError(f"{problem.rstrip('.')}.", file=letter.template_file, place=place, fix=_SEE)


def _at_most(room: int, pieces: Iterator[str]) -> Iterator[str]:
    for piece in pieces:
        room -= len(piece)
        if room < 0:
            raise ValueError(f"the letter would be over {MAX_CHARACTERS:,} characters")
        yield piece


@lru_cache(maxsize=8)
def _compiled(source: str) -> "jinja2.Template":
    return _environment().from_string(source)


@cache
def _environment() -> "jinja2.Environment":
    import jinja2
    from jinja2.sandbox import ImmutableSandboxedEnvironment, SecurityError

    def refuse(*_: object) -> None:
        raise SecurityError("`*` and `**` are not allowed")

    class LetterSandbox(ImmutableSandboxedEnvironment):
        intercepted_binops = frozenset({"*", "**"})  # One slip with either can fill the memory.

    environment = LetterSandbox(
        loader=jinja2.DictLoader({}),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.binop_table.update(dict.fromkeys(LetterSandbox.intercepted_binops, refuse))
    environment.globals.clear()
    return environment
