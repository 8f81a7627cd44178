"""Right work on a few items of the bundled course, and the ways in which people save it."""

import io
import tarfile
import zipfile
from html import escape

from bridge.classroom import NAME, Work, right
from grader.notebooks.source import source_notebook
from support import COURSE, ROOT

EXERCISES = ["activations", "forward", "he"]
FULL = 42
KEY = (ROOT / "solutions" / "answers.toml").read_text(encoding="utf-8")
LETTERS = COURSE.key(COURSE.quizzes[NAME])
MODULES = {f"{name}.py": right(name) for name in EXERCISES}
STUBS = {f"{name}.py": COURSE.stub(name) for name in EXERCISES}
WHOLE = MODULES | {"answers.toml": KEY}
SCRIPT = "\n".join(MODULES.values())
HE = right("he")
WORTHLESS = "def he_init(n_in, n_out):\n    return 7\n"
SOURCE = source_notebook(COURSE, COURSE.select([*EXERCISES, NAME]))


def solved():
    return Work(SOURCE).answer(**{name: right(name) for name in EXERCISES})


def untouched():
    return Work(SOURCE).answer(**{name: COURSE.stub(name) for name in EXERCISES})


def finished():
    return solved().choose(**{name: f'"{letter}"' for name, letter in LETTERS.items()})


def inside(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def without(name, files=WHOLE):
    return {each: content for each, content in files.items() if each != name}


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def tarred(files, compression="gz"):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode=f"w:{compression}") as archive:
        for name, data in files.items():
            member, data = tarfile.TarInfo(name), data.encode() if isinstance(data, str) else data
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return content.getvalue()


def word_file(text):
    lines = "".join(f"<w:p><w:r><w:t>{escape(line)}</w:t></w:r></w:p>" for line in text.split("\n"))
    return zipped({"word/document.xml": f"<w:document><w:body>{lines}</w:body></w:document>"})


def exported(work, to="python"):
    """By the real nbconvert."""
    import nbconvert
    import nbformat

    return nbconvert.export(nbconvert.get_exporter(to), nbformat.reads(work.text(), 4))[0]
