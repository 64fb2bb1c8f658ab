"""Dice, keys and headings as books in other languages write them."""

from __future__ import annotations

import re
import unicodedata

from verify.prose.english import NUMBERS

# German W, Scandinavian T, Finnish N, Slavic and Hungarian K. Mostly only before a die that exists,
# since `4k3` keeps three dice and `T5` is a tier.
_FOREIGN_DIE = re.compile(
    r"(?<![a-zа-яё\d.])(\d{1,3}(?=[wкд]\d)|1?(?=[wtnkкд]3(?!\d))"
    r"|\d{0,3}(?=[wкд]2(?!\d)|[wtnkкд](?:(?:[468]|10|12|20|30|66|100|666|1000)(?!\d)|%)))[wtnkкд]",
    re.IGNORECASE,
)
_WIDE_OR_DIGIT = re.compile(r"[\uff01-\uff5d]|[^\D0-9]")
_SPELT_DICE = re.compile(
    r"\b(?:(\d|one|two|three|four) )?(?:(\d+|four|six|eight|ten|twelve|twenty)[- ]sided|percentile) di(?:ce|e)\b",
    re.IGNORECASE,
)

_TO = r"bis|à|a|al|até|hasta|fino a|do|до|till?|tot(?: en met)?|t/m|až"
_OR = r"oder|ou|o|u|of|eller|el\.|lub|albo|i|nebo|или|и|tai|vagy|und|et|y|e|en|och|og|a"
_MORE = (
    r"mehr|höher|größer|plus|más|mas|superior|mayor|più|superiore|oltre|mais|maior|meer|hoger|mer[ae]?|högre"
    r"|więcej|wyżej|více|víc|больше|более|выше|enemmän|több|\+"
)
_LESS = (
    r"weniger|niedriger|kleiner|moins|menos|inferior|menor|meno|inferiore|minder|lager|mindre|lägre|mniej"
    r"|niżej|méně|меньше|менее|ниже|vähemmän|kevesebb|-"
)
_KEY_WORDS = tuple(
    (re.compile(pattern), english)
    for pattern, english in (
        (rf"^(?:(?:von|de|da|dal|del|od|от|van|från|fra) )?(\d+) (?:{_TO}) (\d+)$", r"\1-\2"),
        (r"(?<=\d) ?(?:から|至|到|ー|÷|→) ?(?=\d)", "-"),
        (rf"(?<=\d) ?(?:(?:{_OR}|or) (?:{_MORE}|better)|或?以上|이상|及以上)$", "+"),
        (rf"(?<=\d) ?(?:(?:{_OR}|or) (?:{_LESS}|worse)|或?以下|이하|及以下)$", " or less"),
        (r"^(?:ab|mindestens|à partir de|au moins|desde|almeno|od|от) (?=\d+$)", ">="),
        (r"^(?:bis(?: zu)?|höchstens|jusqu['’]à|hasta|até|fino a|do|до) (?=\d+$)", "<="),
        (r"^(?:über|mehr als|plus de|más de|più di|mais de|powyżej|больше) (?=\d+$)", ">"),
        (r"^(?:unter|weniger als|moins de|menos de|meno di|poniżej|меньше) (?=\d+$)", "<"),
        (rf"(?<=\d)(?: (?:{_OR}) | ?[、或] ?)(?=\d)", ", "),
    )
)

ROLL = (
    r"wurf|würfel(?:wurf|ergebnis)?|jet|dés?|lancer|tirada|dados?|tiro|rolagem|worp|slag|tärning|rzut|kość|hod"
    r"|heitto|бросок|кубик|出目|ダイス|掷骰|骰子"
)
TO_ROLL = r"wirf|würfle|würfel|lance[rz]?|jete[rz]|tira|lanza|rol(?:e|ar)|gooi|slå|rzuć|hoď|heitä|брос|кинь"
RESULT = r"ergebnis|résultat|resultado|risultato|resultaat|resultat|wynik|результат|結果|结果|表"
MODIFIER = (
    r"addier\w*|\w*modifikator\w*|zuzüglich|abzüglich|abzieh\w*|ajout\w*|modificat\w+|modificador\w*|malus"
    r"|añad\w+|suma\w*|aggiun\w+|adicion\w+|doda\w+|modyfikator\w*|lägg till|прибав\w+|добав\w+|модификатор\w*"
)
CHANCE = (
    r"wahrscheinlichkeit|probabilités?|probabilidad(?:es?)?|probabilità|kans|sannolikhet|chans|szansa"
    r"|prawdopodobieństwo|šance|вероятность|шанс|確率|概率"
)
HEALTH = (
    r"trefferpunkte|lebenspunkte|tp|points de vie|pv|puntos de golpe|punti ferita|pontos de vida"
    r"|punkty wytrzymałości|хиты"
)
HIT = r"treffer|touché|impacto|colpito|acerto|trafienie|попадание"
DAMAGE = r"\w*schaden|dégâts|daño|danni|dano|obrażeń|урона?"
LEVEL = r"stufen?|grad|niveaux?|nivel(?:es)?|livello|nível|poziom\w*|уров\w+"


def with_d(text: str) -> str:
    """The text, at the same length, with `2W6`, `2к6`, `۲d۶` and `２Ｄ６` as `2d6`."""
    return _FOREIGN_DIE.sub(r"\1d", _in_ascii(text))


def in_notation(text: str) -> str:
    """The text, with "two six-sided dice" as `2d6`, and "percentile dice" as `d100`."""

    def dice(found: re.Match[str]) -> str:
        count, sides = (NUMBERS.get(word.lower(), word) for word in found.groups(""))
        return f"{count}d{sides or 100}"

    return _SPELT_DICE.sub(dice, text) if "sided" in text or "ercentile" in text else text


def _in_ascii(text: str) -> str:
    def plain(found: re.Match[str]) -> str:
        return str(int(found[0])) if found[0].isdecimal() else unicodedata.normalize("NFKC", found[0])

    return text if text.isascii() else _WIDE_OR_DIGIT.sub(plain, text)


def key_in_english(key: str) -> str:
    key = _in_ascii(key).lower()
    for pattern, english in _KEY_WORDS:
        key = pattern.sub(english, key)
    return key
