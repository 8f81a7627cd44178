"""Feedback as HTML."""

import re
from html import escape

from markupsafe import Markup


def with_code(sentence: str) -> Markup:
    """Escaped, and with what is in `backticks` shown as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(sentence)))
