"""Finds what tests do to their own process, which code in another would never notice."""

import ast
import re
from collections.abc import Collection, Iterator

from grader.authoring.importing.sources import LOADERS, called, imports_in, names_in

_CROSSES = re.compile(
    r"sys\.(std(in|out|err)|argv|path)\b|builtins\.(input|print)$|os\.environ\b|sys\.modules$"
)
_ABOUT_CALLS = re.compile(r"assert_\w*(call|await)|call(ed|_count|_args)|\w+_calls|side_effect")
_INNARDS = re.compile(r"__(?!(doc|name|file|members|slots|all|version|author)__)\w+__")
_PROBES = re.compile(
    r"(caplog|\w+\.assertNoLogs|sys\.(settrace|setprofile|setrecursionlimit|addaudithook|getsizeof)"
    r"|(tracemalloc|dis|doctest|gc|cProfile|freezegun|time_machine|responses|requests_mock)\.\w+"
    r"|time\.((process_|thread_)?time|perf_counter|monotonic)(_ns)?|timeit\.\w+"
    r"|resource\.getrusage|threading\.(active_count|enumerate)"
    r"|numpy\.(errstate|seterr)|decimal\.(get|set|local)context|logging\.getLogger"
    r"|signal\.(alarm|setitimer)|threading\.(Thread|Timer)|concurrent\.futures\.ThreadPoolExecutor"
    r"|(func_timeout|stopit|asyncio|anyio|trio)\.\w+)"
)


def unseen_apart(tree: ast.Module, solution: ast.Module, reached: Collection[str]) -> Iterator[str]:
    """What these tests change or watch in their own process, which code in another never meets.

    `reached` names the modules in which a patch does its job: the learner's, and the suite's own.
    """
    names = _Names(tree, solution)
    asks_of_calls = any(map(_ABOUT_CALLS.match, names_in(tree)))
    classes = {node.name for node in solution.body if isinstance(node, ast.ClassDef)}

    def is_learners(node: ast.expr) -> bool:
        """Whether it is a module or a class, whose stand-in has members of its own."""
        name = names.full(node) or getattr(node, "id", "")
        return name in reached or name.rpartition(".")[2] in classes

    for node in ast.walk(tree):
        is_spy = isinstance(node, ast.Call) and "wraps" in (word.arg for word in node.keywords)
        for target in names.patched_by(node) if asks_of_calls or not is_spy else ():
            is_reached = any(f"{target}.".startswith(f"{name}.") for name in reached)
            # Apart, a static or class method would be put back as a plain one.
            is_method = isinstance(node, ast.Call) and ("", *target.split("."))[-2] in classes
            if (
                not (is_reached or _CROSSES.match(target))
                or is_method
                or _blocks_import(node, target)
            ):
                yield f"line {getattr(node, 'lineno', 0)} patches {target}"
        if isinstance(node, ast.Name | ast.Attribute):
            used = names.full(node) or ast.unparse(node)
            if _PROBES.fullmatch(used):
                yield f"line {node.lineno} watches the code with {used}"
        match node:
            case (
                ast.Attribute(attr="__module__")
                | ast.Attribute(
                    value=ast.Name(id="object"), attr="__str__" | "__repr__" | "__eq__" | "__hash__"
                )
            ):
                yield f"line {node.lineno} looks into the code with {node.attr}"
            case ast.Attribute(value=owner, attr=name) if _INNARDS.fullmatch(name) and is_learners(
                owner
            ):
                yield f"line {node.lineno} looks into the code with {name}"
            case ast.Await() | ast.AsyncFor() | ast.AsyncWith():
                yield f"line {node.lineno} awaits the code in an event loop"
            case ast.Call(func=ast.Name(id="vars"), args=[owner]) if is_learners(owner):
                yield f"line {node.lineno} looks into the code with vars"


def _blocks_import(node: ast.AST, target: str) -> bool:
    """Putting something into sys.modules. Taking a module out only has it imported anew."""
    return target == "sys.modules" and isinstance(node, ast.Call) and called(node) != "delitem"


class _Names:
    """Tells the dotted name of what a test module has imported."""

    def __init__(self, tree: ast.Module, solution: ast.Module) -> None:
        has_star = any(each.name == "*" for each in imports_in(tree))
        self._known = {"__builtins__": "builtins"}
        self._strings: dict[str, str] = {}
        for node in (*(ast.walk(solution) if has_star else ()), *ast.walk(tree)):
            match node:
                case ast.Import(names=names):
                    tops = ((a.asname, a.name, a.name.partition(".")[0]) for a in names)
                    self._known |= {
                        alias or top: name if alias else top for alias, name, top in tops
                    }
                case ast.ImportFrom(module=module, names=names):
                    prefix = f"{module}." if module else ""
                    self._known |= {a.asname or a.name: prefix + a.name for a in names}
        for node in ast.walk(tree):
            match node:
                case ast.Assign(targets=[ast.Name(id=name)], value=ast.Constant(value=str(text))):
                    self._strings[name] = text
                case ast.Assign(targets=[ast.Name(id=name)], value=value) if self.full(value):
                    self._known.setdefault(name, self.full(value))

    def full(self, node: ast.AST) -> str:
        """Empty for an object that the test has made, or got from the learner's code."""
        match node:
            case ast.Name(id=name):
                return self._known.get(name, "")
            case ast.Attribute(value=owner, attr=name) if prefix := self.full(owner):
                return f"{prefix}.{name}"
            case ast.Call(args=[ast.Constant(value=str(name))]) if called(node) in LOADERS:
                return name
        return ""

    def patched_by(self, node: ast.AST) -> list[str]:
        if isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load):
            return [target] if (target := self.full(node)) else []
        if not isinstance(node, ast.Call):
            return []
        given = [*node.args, *(word.value for word in node.keywords if word.arg == "target")]
        function = self.full(node.func) or ast.unparse(node.func)
        tools = r"(.*\.)?(patch(\.(object|dict|multiple))?|(set|del)(attr|item)|spy)"
        if not given or not re.fullmatch(tools, function):
            return []
        first, is_table = given[0], function.endswith(("dict", "item"))
        is_path = isinstance(first, ast.Constant | ast.JoinedStr | ast.BinOp)
        if is_path or re.search(r"(mock\w*\.|^)patch$", function) or "?" not in self._text(first):
            return [self._text(first)]
        if not (owner := self.full(first)):
            return []
        return [owner if is_table or not given[1:] else f"{owner}.{self._text(given[1])}"]

    def _text(self, node: ast.AST) -> str:
        match node:
            case ast.Constant(value=str(text)):
                return text
            case ast.Name(id=name):
                return self._strings.get(name, "?")
            case ast.Attribute(value=owner, attr="__name__"):
                return self.full(owner) or "?"
            case ast.FormattedValue(value=value):
                return self._text(value)
            case ast.JoinedStr(values=parts):
                return "".join(map(self._text, parts))
            case ast.BinOp(left=left, right=right):
                return self._text(left) + self._text(right)
        return "?"
