"""Answers to questions, read as people write them. The key is written in the same way."""

import math
import re

from grader.course.models import Question

ANSWERS_FILE = "answers.toml"
Answer = str | list[str] | float
"""A letter, sorted letters, or a number, by the kind of question."""
CODE = re.compile(r"\b[0-9a-f]{12}-[0-9a-f]{6}\b")
"""Stands for a learner's own numbers."""


def read_number(text: str) -> float:
    """Reads `0,746`, ` .746 `, `235 146` and `1/8`. Refuses `1,234`, which could be either."""
    text = re.sub(r"[\s_']", "", text).replace("−", "-")
    if text.count("/") == 1:
        top, bottom = map(read_number, text.split("/"))
        if bottom == 0:
            raise ValueError(f"{text[:40]} divides by zero")
        return top / bottom
    if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", text):
        whole, decimal = text.replace(",", ""), text.replace(",", ".")
        raise ValueError(f"{text} could be {whole} or {decimal}: write one of those")
    grouped = re.fullmatch(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?", text)
    try:
        number = float(text.replace(",", "" if grouped else "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"{text[:40] or 'that'} is not a number")
    return number


def _options_with_text(text: str, options: list[str], shortest: int) -> list[str]:
    """The letters of the options that read so, or that begin so if `shortest` characters do."""

    def loosely(words: str) -> str:
        return re.sub(r"""[\s"'`“”„‘’]""", "", words).casefold().rstrip(".…")

    lettered = dict(zip("abcdefghi", options, strict=False))
    exact = [letter for letter, option in lettered.items() if option in (text, text[1:-1])]
    same = [letter for letter, option in lettered.items() if loosely(option) == loosely(text)]
    begun = [letter for letter in lettered if loosely(lettered[letter]).startswith(loosely(text))]
    is_quoted = text[:1] in "\"'“„‘"
    exact = [letter for letter in exact if is_quoted or lettered[letter] == text]
    return exact or same or (begun if len(loosely(text)) >= shortest else [])


def _chosen_letters(text: str, options: list[str], several: bool) -> list[str]:
    """Empty unless it is plain which options are meant."""
    letters = set("abcdefghi"[: len(options)])
    filler = r"\b(?:options?|answers?|choices?|letters?|correct|and|the|my|is|are)\b"
    words = re.findall(r"\w+", re.sub(filler, " ", text.lower()))
    listed = sorted(set(words)) if set(words) <= letters else []
    if listed and (several or re.fullmatch(r"""[\s"'“”„‘’]*\w[\s"'“”„‘’]*""", text)):
        return listed
    named = _options_with_text(text, options, 15)
    if listed and len(named) != 1:
        return listed
    if len(named) == 1:
        return named
    if several and len(words) == 1 and list(words[0]) == sorted(set(words[0]) & letters):
        return list(words[0])
    label = r"""[\s"'“„‘*(\[]*(?:(?:option|answer|choice)\W+)?([a-i])\b[)\]"'”“’*]*"""
    found = re.match(label + r"([.:,]\s|\s[-–—]\s|\s)(.*)", text, re.IGNORECASE | re.DOTALL)
    if found and found[1].lower() in letters:
        letter, rest = found[1].lower(), found[3].strip()
        quoted = _options_with_text(rest, options, 1) or _options_with_text(rest[1:-1], options, 9)
        is_reason = found[2].strip() or re.match(r"\(|because|since", rest) or ")" in text[:4]
        others = re.findall(r"\b(?:[b-i]|a(?! \w)|or|maybe)\b(?!')", rest.replace("I ", "").lower())
        if letter in quoted or (is_reason and not (quoted or set(others) - {letter} or several)):
            return [letter]
    if several and len(parts := re.split(r"[;,]", text)) > 1:
        each = [_chosen_letters(part.strip(), options, True) for part in parts]
        return sorted({letter for found in each for letter in found}) if all(each) else []
    return []


def read_written(text: str, kind: str, options: list[str]) -> str | list[str] | float:
    """Raises `ValueError`, with the cause, for text that answers no such question."""
    text = text.strip()
    shown = text.strip("\"'")[:40]
    if len(text) > 2000:
        raise ValueError(f'"{shown}…" is too long for an answer')
    if kind == "numeric":
        bare = re.sub(r"""["“”„‘’`()\[\]{}≈~]|about |approx\w*\.? """, "", text)
        scale = r"hundred|thousand|[bm]illion|percent|half|third|quarter|squared|cubed"
        unit = rf"(?<=\d) (?!{scale})[a-z]{{4,}}$"
        return read_number(re.sub(unit, "", bare.strip("' ;")))
    chosen = _chosen_letters(text, options, kind == "multiple")
    if not chosen:
        letters = ", ".join("abcdefghi"[: len(options)])
        raise ValueError(f'"{shown}" is not among the letters {letters}')
    if kind == "multiple":
        return chosen
    if len(chosen) > 1:
        raise ValueError(f"this question takes one letter, not {', '.join(chosen)}")
    return chosen[0]


def is_blank(text: str) -> bool:
    return text.strip() == "None" or not text.replace("[]", "").strip("\"'“”„‘’.…?_ \t\n")


def assigned_values(source: str) -> dict[str, str]:
    """What Python code assigns, as it is typed, by name in lower case. A blank replaces nothing."""

    def kept(found: re.Match[str]) -> str:
        if found[0] == ";":
            return "\n"
        is_value = source[max(found.start() - 9, 0) : found.start()].rstrip(" ").endswith("=")
        if found[1]:
            return '"' + " ".join(found[0].strip("\"'").split()) + '"' if is_value else ""
        return "" if found[0][0] == "#" else found[0]

    strings = r"""("{3}|'{3}).*?(?:\1|\Z)|"[^"\n]*"?|(?<!\w)'[^'\n]*'?"""
    code = re.sub(strings + r"|#[^\n]*|;(?= *\w\w)", kept, source, flags=re.DOTALL)
    targets = r"^[ \t]*((?:\w+ *(?::[\w\[\]|., ]{1,40})?=(?!=)[ \t]*)+)"
    value = r"(\[[^][=]*\](?= *$)|\([^()=]*\)(?= *$)|.*)"
    values: dict[str, str] = {}
    for names, written in re.findall(targets + value, code, re.MULTILINE):
        text = re.sub(r"""^[rfu](?=["'])""", "", " ".join(written.split()).rstrip(";"))
        for name in re.findall(r"(\w+)[^=]*=", names.lower()):
            values[name] = values.get(name, "") if is_blank(text) else text
    return values


PORTABLE = (
    read_number,
    _options_with_text,
    _chosen_letters,
    read_written,
    is_blank,
    assigned_values,
)
"""These need only `math` and `re`, since they are copied into the notebook, for Validate."""


def code_in(text: str) -> str:
    """Empty unless the text holds exactly one."""
    codes = set(CODE.findall(text.lower()))
    return codes.pop() if len(codes) == 1 else ""


def as_written(value: object) -> str:
    """A value of a TOML file, as text."""
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def read_answer(question: Question, value: object) -> Answer:
    """Raises `ValueError`, with the cause, for a value that answers no such question."""
    return read_written(as_written(value), question.kind, question.options)


def is_right(question: Question, answer: Answer, key: Answer) -> bool:
    if isinstance(answer, float) and isinstance(key, float):
        return abs(answer - key) <= question.tolerance + 1e-9 * abs(key)
    return answer == key


def show_answer(answer: Answer) -> str:
    if isinstance(answer, float):
        return f"{answer:.12g}"
    return answer if isinstance(answer, str) else ", ".join(answer)
