"""Explains why Python could not read a line."""

import re

from grader.sandbox.facts.scene import Scene

_BY_LINE = {
    r"^else\s+if\b|^(elseif|elsif)\b": "`else if` is written `elif` in Python.",
    r'[{,]\s*""\s*=[^=]': "In a dict, a key is followed by `:`, not by `=`.",
    r"&&": "`&&` is written `and` in Python.",
    r"\|\|": "`||` is written `or` in Python.",
    r"\w(\+\+|--)\s*;?$": "Python has no `++` or `--`: write `+= 1` or `-= 1`.",
    r"===|!==|<>": "Python compares with `==` and `!=`.",
    r"=<|=>": "The equals sign comes second: `<=` and `>=`.",
    r"^(if|elif|while)\b[^(]*[^=!<>:+*/-]=[^=]": "`=` assigns: to compare, write `==`.",
    r"^(if|elif|while)\s+!\w": "`!` is written `not` in Python.",
    r"^else\s+[^:\s].*:": "`else` takes no condition: use `elif`.",
    r"^//": "A comment starts with `#` in Python.",
    r"^(if|for|while|def|else)\b.*\{$": "A block starts with `:` in Python, not with `{`.",
}
_BY_MESSAGE = {
    "Maybe you meant '=='": "`=` assigns, and needs a name on its left: to compare, write `==`.",
    "expected ':'": "A `:` is expected here, as at the end of `def`, `if` and `for` lines.",
    "expected an indented block": "The lines under a `:` must be indented further.",
    "unexpected indent": "This line is indented further, but the one before opens no block.",
    "unindent does not match": "This line's indentation lines up with no block above it.",
    "inconsistent use of tabs": "Tabs and spaces are mixed in the indentation: use spaces alone.",
    "was never closed": "A bracket that opens on this line is never closed.",
    "^unmatched": "This line closes a bracket that was never opened.",
    "does not match opening": "A bracket is closed with one of another kind, or one is missing.",
    "unterminated (triple-quoted )?(f-)?string": "A string's quotes are never closed.",
    "Missing parentheses in call": "`print` is a function: write `print(…)`.",
    "forgot a comma": "Two values stand side by side: a comma, operator or bracket is missing.",
    "invalid decimal literal": "A number runs into a name: to multiply, write `*` between them.",
    "invalid (non-printable )?character": (
        "This line has a character that is not Python, as pasted text often does: retype it."
    ),
    "positional argument follows keyword": (
        "An argument without a name follows a named one. If several values are one argument, "
        "put brackets round them."
    ),
    "outside (function|loop)|not properly in loop": (
        "This statement is outside the block that it belongs in: check its indentation."
    ),
    "cannot assign to": "The left of `=` must be a name, an item or an attribute.",
    "default argument follows|without a default follows": "Parameters with defaults come last.",
}
_TEXT = re.compile(r"""("[^"]*"|'[^']*')|#.*""")


def unreadable_line(scene: Scene) -> str | None:
    error = scene.error
    if not isinstance(error, SyntaxError) or error.filename not in scene.texts:
        return None
    number = error.lineno or 1
    line = "".join(scene.texts[error.filename].split("\n")[number - 1 : number])[:300]
    code = _TEXT.sub(lambda found: '""' if found[1] else "", line).strip()
    is_vague = scene.said("invalid syntax|expected ':'|cannot assign")
    found = [says for sign, says in _BY_LINE.items() if is_vague and re.search(sign, code)]
    found += [says for sign, says in _BY_MESSAGE.items() if scene.said(sign)]
    return found[0] if found else None
