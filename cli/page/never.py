"""Ways on from a "never": the other readings of the rules under which it can happen."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import NamedTuple

import odds
from cli.page.address import COMPARE, READING
from cli.page.form import Form
from cli.present import words
from cli.present.context import reading_in_words
from odds.language.values import in_words


class WayOn(NamedTuple):
    said: str
    link: str = ""
    gloss: str = ""


def ways_on(form: Form, names: Collection[str], progress: Callable[[str], None]) -> dict[str, list[WayOn]]:
    """For each of these results, one at least."""
    request = form.request() | {"only": list(names), "limits": form.limits_for_extras(), "progress": progress}
    unknown = [
        WayOn("See whether another reading changes this", form.link({COMPARE: "yes"}) + "#other-readings")
    ]
    try:
        others = form.book.other_readings(form.question.name, **request)
    except odds.OddsError:
        return dict.fromkeys(names, unknown)
    found = {}
    for name in names:
        results = [(other, other.answer.results.get(name)) for other in others]
        found[name] = [
            WayOn(
                f"Under another reading: {words.in_brief(result)}",
                form.link({READING + other.ruling: in_words(other.reading)}) + f"#result-{name}",
                reading_in_words(form.book, other.ruling, other.reading),
            )
            for other, result in results
            if isinstance(result, odds.Chance | odds.Wait) and not words.is_never(result)
        ]
        if not found[name]:
            unsettled = any(isinstance(result, odds.NoResult) for _, result in results)
            found[name] = (
                unknown if unsettled else [WayOn("No single other reading of the rules changes this.")]
            )
    return found
