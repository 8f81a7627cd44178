"""Reads a folder of solutions and their tests: what is an exercise, and who may see each file."""

import ast
import re
import sys
from collections import defaultdict
from importlib.util import find_spec
from pathlib import Path

from grader.authoring.importing import lessons
from grader.authoring.importing.cutting import stub_for
from grader.authoring.importing.drafts import Draft, Found, stub_of, title_from
from grader.authoring.importing.packages import libraries, required
from grader.authoring.importing.sources import Import, imports_in, names_in, paths_in, words_in
from grader.authoring.importing.tree import (
    File,
    Tree,
    is_solved,
    is_starter,
    plain_name,
    says,
    subject_of,
)
from grader.course.stubs import public_names
from grader.errors import CourseError
from grader.text import listed

_SUPPORT = r"utils?|utilities|helpers?|common|constants|config|settings|data|fixtures|support|given"
_TEST_SUPPORT = r"tests?|testing|conftest|fakes?|mocks?|oracle|checks?|checker"
_RESULTS = r"expect\w*|answers?|solutions?|golden|out|outputs?|results?|keys?|ans|correct|secret"
_PAIRED = ("out", "output", "ans", "answer", "expected")
_GLOB = re.compile(r"""glob\(\s*["'](?:\./)?([^"']+)""")
_TEXTS = r"(?i)(readme|instructions|assignment|task|problem|description|lesson|spec|index)"


def read_folder(source: Path) -> Found:
    return _Reader(Tree(source)).read()


class _Reader:
    def __init__(self, tree: Tree) -> None:
        self._tree, self._found = tree, Found()
        self._local = tree.local_names()
        self._tests: dict[File, list[File]] = defaultdict(list)
        """By solution."""
        self._names: dict[File, str] = {}
        """By which the tests import each module."""
        self._used: set[File] = set()

    def read(self) -> Found:
        tree, found = self._tree, self._found
        self._pair_up([file for file in tree.modules if tree.is_test(file)])
        lists = (tree.text(file) for file in tree.files if file.name == "requirements.txt")
        packages, missing = required(lists)
        if missing:
            found.notes.append(f"In requirements.txt, but not installed: {listed(missing)}.")
        for solution in sorted(self._tests, key=_natural_order):
            try:
                found.drafts.append(draft := self._draft(solution))
                draft.packages += packages
            except (CourseError, OSError) as error:
                found.left_out[str(solution)] = str(error)
        known = {*self._used, *self._names, *self._tests}
        unused = [str(f) for f in tree.modules if f not in known and not tree.is_test(f)]
        if unused := [
            name for name in unused if not re.search(r"(__init__|setup|conftest).py", name)
        ]:
            found.notes.append(f"Not brought, since no test reaches it: {listed(unused)}.")
        return found

    def _pair_up(self, tests: list[File]) -> None:
        """A test file belongs to the module that it is named after, or else to what it imports."""
        tree, unnamed = self._tree, {}
        for test in tests:
            try:
                reached = tree.reach([test, *tree.conftests(test)], self._passes_on)
                subjects = [file for file in reached if not self._passes_on(file)]
                own = [f for f in subjects if plain_name(f).lower() == subject_of(test)]
                if not own and (file := self._named_in(test)):
                    own, reached[file] = [file], plain_name(file)
                marked = [f for f in tree.reach([test], lambda _: True) if tree.has_marks(f)]
            except CourseError as error:
                self._found.left_out[str(test)] = str(error)
                continue
            for file, name in reached.items():
                self._names[file] = max(
                    self._names.get(file, name), name, key=lambda n: n.count(".")
                )
            for file in own[:1]:
                self._tests[file].append(test)
            unnamed[test] = marked if own else marked or subjects, bool(own)
        claimed = set(self._tests)
        for test, (files, has_own) in unnamed.items():
            answers = [f for f in files if tree.has_marks(f) or not says(File(f.name), _SUPPORT)]
            answers = answers or files
            chosen = [file for file in answers if file not in claimed]
            if has_own:  # a module with marks is never given away
                pass
            elif not answers:
                self._found.left_out[str(test)] = "it imports or runs none of the folder's modules"
            elif not chosen or len(chosen) < len(answers):
                chosen = [max(answers, key=lambda file: len(tree.imports(file)))]
            for file in chosen:
                self._tests[file].append(test)

    def _named_in(self, test: File) -> File | None:
        """The module that a test is named after, if it gets at that in a way of its own."""
        name = subject_of(test)
        file = self._tree.find(name, test) if name else None
        return file if file and not self._passes_on(file) else None

    def _passes_on(self, file: File) -> bool:
        """Whether it is a helper of the tests, or a package that only gathers its modules."""
        if file.name == "__init__.py":
            body = self._tree.syntax(file).body
            if not any(isinstance(node, ast.FunctionDef | ast.ClassDef) for node in body):
                return True
        in_tests = any(part.lower() in ("test", "tests") for part in file.parent.parts)
        if in_tests or file.stem == "conftest" or self._tree.is_test(file):
            return not self._tree.has_marks(file)
        uses = {each.module.partition(".")[0] for each in imports_in(self._tree.syntax(file))}
        return bool(
            uses & {"pytest", "unittest"} and says(File(file.name), f"{_SUPPORT}|{_TEST_SUPPORT}")
        )

    def _draft(self, solution: File) -> Draft:
        tree, tests = self._tree, self._tests[solution]
        module = self._names.get(solution) or plain_name(solution)
        if tree.is_unsolved(solution):
            raise CourseError("its functions are not written, and no solution was found for it")
        own = {str(test): tree.content(test) for test in tests}
        title = title_from(module.rpartition(".")[2])
        draft = Draft(solution, module, title, tree.text(solution), None, own)
        suite = list(dict.fromkeys([*tests, *(c for test in tests for c in tree.conftests(test))]))
        is_helper = lambda file: file not in self._tests  # noqa: E731
        by_suite, by_solution = tree.reach(suite, is_helper), tree.reach([solution], is_helper)
        reached = by_suite | by_solution
        draft.needs = [file for file in reached if file in self._tests and file != solution]
        tested = names_in(*(tree.syntax(file) for file in suite))
        imported = (each.module for file in suite for each in imports_in(tree.syntax(file)))
        tested.update(name.rpartition(".")[2] for name in imported)
        given, code = ["numpy"], [solution]
        for file in filter(is_helper, reached):
            path = reached[file].replace(".", "/") + (
                "/__init__.py" if file.stem == "__init__" else ".py"
            )
            is_package = file.stem == "__init__" and solution.is_relative_to(file.parent)
            if file not in by_solution and not is_package:
                suite.append(file)
            elif self._is_private(file, solution, tested):
                draft.private[path] = tree.content(file)
                draft.notes.append(f"{file} is kept from learners, as a part of the answer")
                code.append(file)
            elif file in by_solution or tree.syntax(file).body:
                draft.provided[path] = tree.content(file)
                given += [reached[file], file.stem]
                code.append(file)
        self._used.update(reached)
        draft.hidden = {str(file): tree.content(file) for file in suite if file not in tests}
        self._bring_data(draft, suite, code)
        draft.packages = self._libraries(code)
        draft.test_packages = self._libraries(suite)
        if any(re.search(r"\bmocker\.", tree.text(file)) for file in suite):
            draft.test_packages += libraries([Import("pytest_mock")], ())
        if "partial_credit" in tested and any("set_score" in tree.text(file) for file in suite):
            draft.notes.append("a test with partial_credit earns all its weight or none")
        self._note_missing(draft, [*code, *suite])
        text = self._text_for(solution, tests)
        given += [name for f in draft.needs for name in (reached[f], f.stem)]
        given += [name for name in draft.packages if "." not in name or name.endswith("pyplot")]
        if not tree.has_marks(solution):
            syntax = [tree.syntax(file) for file in suite]
            draft.stub = self._starter(solution, module, tests[0])
            draft.stub = draft.stub or stub_for(draft.solution, syntax, text, given)
        self._write_lesson(draft, text)
        return draft

    def _is_private(self, helper: File, solution: File, tested: set[str]) -> bool:
        tree = self._tree
        if helper.stem == "__init__" or says(File(helper.name), "given|provided"):
            return False
        lines = [line for _, file, line in tree.imports(solution) if file == helper]
        if tree.has_marks(solution) and lines:
            marks = tree.text(solution).split("\n")[: min(lines)]
            return sum(" SOLUTION" in line for line in marks) % 2 == 1 and helper.stem not in tested
        defined = set(public_names(tree.text(helper), Path(helper)))
        defined -= set(public_names(tree.text(solution), Path(solution)))
        is_named_so = helper.stem.startswith("_") or is_solved(File(helper.name))
        holds_answer = bool(defined & tested) and not says(File(helper.name), _SUPPORT)
        return helper.stem not in tested and (is_named_so or holds_answer)

    def _bring_data(self, draft: Draft, suite: list[File], code: list[File]) -> None:
        tree = self._tree
        for_suite, for_code = tree.data(suite), tree.data(code)
        # A test that finds 1.in may work out the name 1.out.
        stems = {file.with_suffix(""): File(path) for file, path in for_suite.items()}
        for file in tree.files:
            if file.suffix[1:] in _PAIRED and (other := stems.get(file.with_suffix(""))):
                for_suite.setdefault(file, str(other.with_name(file.name)))
        draft.hidden |= {str(file): tree.content(file) for file in for_suite}
        # Tests that list a folder's files would pass on an empty one.
        paths = {path for file in suite for path in paths_in(tree.syntax(file))}
        by_place = any("__file__" in tree.text(file) for file in suite)
        globs = [each for file in suite for each in _GLOB.findall(tree.text(file))]
        for file, path in (for_suite | for_code).items():
            is_globbed = any(file.match(pattern) for pattern in globs)
            is_listed = is_globbed or not {path, file.name} & paths
            is_listed = is_listed and file in for_suite and not by_place
            is_listed = is_listed and not says(File(path), _RESULTS)
            (draft.provided if is_listed else draft.on_demand)[path] = tree.content(file)

    def _libraries(self, files: list[File]) -> list[str]:
        imports = (each for file in files for each in imports_in(self._tree.syntax(file)))
        return libraries(imports, self._local)

    def _note_missing(self, draft: Draft, files: list[File]) -> None:
        imports = (each for file in files for each in imports_in(self._tree.syntax(file)))
        tops = {each.module.partition(".")[0] for each in imports if not each.level}
        tops -= {"", *self._local, *sys.stdlib_module_names}
        if missing := sorted(top for top in tops if not find_spec(top)):
            draft.notes.append(f"not installed here: {listed(missing)}")

    def _starter(self, solution: File, module: str, test: File) -> str | None:
        """The instructor's own stub."""
        tree = self._tree
        for file in tree.versions(module, test):
            if file != solution and (tree.is_unsolved(file) or is_starter(file)):
                self._used.add(file)
                if tree.text(file) != tree.text(solution) and not tree.has_marks(file):
                    return tree.text(file)
        return None

    def _text_for(self, solution: File, tests: list[File]) -> str:
        """A page that is named after it, or the nearest README's words on it, or its docstring."""
        tree, name = self._tree, plain_name(solution)
        pages = [file for file in tree.files if file.suffix.lower() in (".md", ".rst", ".txt", "")]
        pages = [file for file in pages if not is_solved(File(file.name))]
        docstring = lessons.from_docstring(ast.get_docstring(tree.syntax(solution)) or "")
        mention = re.compile(rf"(?i)(.*\W)?{re.escape(name).replace('_', '[ _-]')}\b")
        for folder in dict.fromkeys([*solution.parents[:-1], *tests[0].parents]):
            others = [f for f in self._tests if f != solution and f.is_relative_to(folder)]
            is_unique = all(plain_name(file) != name for file in others)
            for page in (page for page in pages if page.is_relative_to(folder)):
                if is_unique and page.suffix == ".md" and page.stem.lower() == name.lower():
                    return tree.text(page)
            for page in (p for p in pages if p.parent == folder and re.fullmatch(_TEXTS, p.stem)):
                text = tree.text(page)
                if not others:
                    return text
                own = lessons.under(lessons.sections(text), mention) if is_unique else []
                if own and own[0].level > 1:
                    return "\n".join(part.text for part in own)
                if is_unique and name in words_in(text):
                    return f"{text}\n\n{docstring}"
        return docstring

    def _write_lesson(self, draft: Draft, text: str) -> None:
        stub = stub_of(draft)
        shown = {line.strip() for line in stub.split("\n")}
        lines = {line.strip() for line in draft.solution.split("\n")} - shown
        answers = {
            x for x in lines if len(x) > 11 and not re.match(r"(def|class|import|from|if __)", x)
        }
        text, has_dropped = lessons.without_answers(text, answers)
        if has_dropped:
            draft.notes.append("its lesson lacks the parts of the text that give the answer")
        first = lessons.sections(text)[1:2]
        if first and first[0].level == 1 and first[0].heading:
            draft.title = first[0].heading.replace("`", "")
        nodes = ast.walk(ast.parse(stub))
        texts = (
            ast.get_docstring(n) for n in nodes if isinstance(n, ast.FunctionDef | ast.ClassDef)
        )
        blocks = re.findall(
            r"(?s)```python\n>>> .*?```", lessons.from_docstring("\n\n".join(filter(None, texts)))
        )
        if blocks and ">>>" not in text:
            text = "\n\n".join([text, "## Examples", *blocks])
        draft.lesson = lessons.lesson_from(draft.title, text)


def _natural_order(file: File) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(9), str(file))
