"""A CSV file, read and written in its own encoding, separator, quoting and decimal mark."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Literal

from grader.encoding import decode, encoding_of
from grader.text import marks

Row = list[str]
_MOST_ROWS_ABOVE_HEADER = 20
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\r?\n')  # which tells Excel the separator
_DECIMAL = re.compile(r"-?(?:\d*|\d{1,3}(?:[.,]\d{3})+)([.,])(?:\d\d?|\d{4,})")
_EXPONENT = re.compile(r"-?\d([.,])\d+[eE][+-]?\d+")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")


class NotATable(ValueError):
    pass


class Table:
    """What lies above the header, and empty rows, are left out: no LMS would import them."""

    def __init__(self, content: bytes, is_header: Callable[[Row], bool]) -> None:
        text, self._encoding = decode(content), encoding_of(content)
        if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            raise NotATable("it is a spreadsheet. Save it as CSV")
        stated = _SEPARATOR_LINE.match(text)
        self._preamble = stated[0] if stated else ""
        text = text.removeprefix(self._preamble)
        self._newline = ending[0] if (ending := re.search(r"\r\n?|\n", text)) else "\r\n"
        self.header: Row = []
        self.rows: list[Row] = []
        try:
            for separator in stated[1] if stated else ",;\t|":
                rows = _filled_rows(text, separator)
                if header := next(filter(is_header, islice(rows, _MOST_ROWS_ABOVE_HEADER)), None):
                    self.header, self.rows = header, [_fitted(row, len(header)) for row in rows]
                    break
        except csv.Error as error:
            raise NotATable(f"it is not a CSV file: {error}") from None
        self._separator = separator
        self._quotes_all = separator.join(f'"{name}"' for name in self.header) in text
        self._decimal = ""

    def learn_decimal_mark(self, *samples: Iterable[str]) -> None:
        """From the first sample of cells that shows one."""
        for cells in samples:
            shown = [found[1] for cell in cells if (found := _DECIMAL.fullmatch(cell.strip()))]
            if shown:
                self._decimal = max(".,", key=shown.count)
                return

    def number(self, cell: str) -> float:
        """Raises `ValueError` with the cause."""
        text = re.sub(r"[\s']", "", unicodedata.normalize("NFKC", cell))
        if found := _DECIMAL.fullmatch(text) or _EXPONENT.fullmatch(text):
            mark = found[1]
        elif (found := _THOUSANDS.fullmatch(text)) and not self._decimal:
            raise ValueError(f"{text} could be {text[:-4]} or {text.replace(found[1], '')}")
        else:
            mark = self._decimal or "."
        digits = text.replace("," if mark == "." else ".", "").replace(mark, ".")
        if not re.fullmatch(r"-?(\d+\.?\d*|\.\d+)([eE][+-]?\d\d?)?", digits):
            raise ValueError(f'it is "{cell.strip()}"')
        return float(digits)

    def cell(self, number: float) -> str:
        # Spreadsheets separate by semicolons where the comma is taken.
        mark = self._decimal or ("," if self._separator == ";" else ".")
        return marks(number).replace(".", mark)

    def written(self, rows: Iterable[Row]) -> bytes:
        text = io.StringIO(newline="")
        text.write(self._preamble)
        quoting: Literal[0, 1] = csv.QUOTE_ALL if self._quotes_all else csv.QUOTE_MINIMAL
        for row in (self.header, *rows):
            line = io.StringIO(newline="")  # with any other ending, csv leaves a lone CR unquoted
            csv.writer(line, delimiter=self._separator, quoting=quoting).writerow(row)
            text.write(line.getvalue().removesuffix("\r\n") + self._newline)
        return text.getvalue().encode(self._encoding)


def _filled_rows(text: str, separator: str) -> Iterator[Row]:
    spaced = f'{separator} "' in text  # otherwise every cell is kept exactly as it is
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=spaced)
    return (row for row in rows if any(cell.strip() for cell in row))


def _fitted(row: Row, width: int) -> Row:
    if any(cell.strip() for cell in row[width:]):
        raise NotATable(f"the row of {row[0]} has more cells than the header")
    return row[:width] + [""] * (width - len(row))
