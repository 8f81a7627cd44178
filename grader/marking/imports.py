"""What `import` means while a suite runs: its helpers, the provided modules, and the learner's."""

import builtins
import os
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from functools import partial
from importlib import util
from importlib.machinery import ModuleSpec
from inspect import isfunction
from pathlib import Path
from types import ModuleType
from typing import Any

from grader.remote.calls import Origin
from grader.remote.errors import attach, failure_of
from grader.remote.failure import Failure
from grader.remote.session import Session
from grader.remote.standins import Rules, assign, attribute, is_probe, remote_of
from grader.sandbox.pytest_driver import Importer
from grader.sandbox.source import packages_of
from grader.suite.calling import missing

_LOCAL = {"__name__", "__spec__", "__loader__", "__package__", "__path__", "__cached__"}


class Finder:
    """`exercises` gives the id for each name by which an exercise is imported."""

    def __init__(
        self, files: Importer, exercises: Mapping[str, str], load: Callable[[str], ModuleType]
    ) -> None:
        self._files, self._exercises, self._load = files, exercises, load
        self._packages = packages_of(exercises)
        self._names = {*files.files, *exercises, *self._packages}
        self._found: set[str] = set()
        self.modules: dict[str, ModuleType] = {}
        """Those that it has found, which are in `sys.modules` only while it is installed."""

    def branch(self, load: Callable[[str], ModuleType]) -> "Finder":
        """One that has found nothing yet, and loads exercises in another way."""
        other = copy(self)
        other._load, other._found, other.modules = load, set(), {}
        return other

    @contextmanager
    def installed(self) -> Iterator[None]:
        # Another course in this process may have suites and helpers of the same names.
        taken = list(filter(sys.modules.__contains__, self._names))
        shadowed = {name: sys.modules.pop(name) for name in taken}
        import_path = sys.path[:]
        self._safe_path = list(filter(os.path.isabs, import_path))
        self._folder, self._thread = Path.cwd(), threading.current_thread()
        sys.modules.update(self.modules)
        sys.meta_path.insert(0, self)
        from_file = util.spec_from_file_location
        util.spec_from_file_location = partial(self._spec_from_file, from_file)
        try:
            yield
        finally:
            util.spec_from_file_location = from_file
            sys.meta_path.remove(self)
            sys.path[:] = import_path
            self.modules = {n: sys.modules.pop(n) for n in self._found if n in sys.modules}
            sys.modules.update(shadowed)

    def forget(self) -> None:
        """While it is installed: the next import runs each module anew."""
        for name in self._found:
            sys.modules.pop(name, None)

    def find_spec(self, name: str, *search: object, **more: object) -> ModuleSpec | None:
        if threading.current_thread() is threading.main_thread() is not self._thread:
            return None  # the app goes on importing while it marks
        # Tests often add "." to the path, where the learner's code can now write.
        if sys.path != self._safe_path:
            folder = self._folder
            kept = (entry for entry in sys.path if not (folder / entry).is_relative_to(folder))
            sys.path[:] = self._safe_path = list(kept)
        spec = self._files.find_spec(name)
        if name in self._exercises or (name in self._packages and not spec):
            spec = ModuleSpec(name, self, is_package=name in self._packages)  # type: ignore[arg-type]
        if spec:
            self._found.add(name)
            if name in self._packages:
                spec.submodule_search_locations = []
        return spec

    def _spec_from_file(
        self, real: Callable[..., Any], name: str, location: Any = None, **more: Any
    ) -> Any:
        """A test that loads an exercise by its path gets it as if by its name."""
        path = Path(location or "")
        known = [each for each in self._exercises if each.rpartition(".")[2] == path.stem]
        is_writable = path.resolve().is_relative_to(self._folder)  # where the code can write
        is_solution = path.resolve().parent.name == "solutions"
        if not is_writable and not (known and (is_solution or not path.is_file())):
            return real(name, location, **more)
        if not known:
            raise ImportError(f"{path.name} lies in the working folder: import it by its name")
        self._found.add(known[-1])
        return ModuleSpec(known[-1], self)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        return self._load(self._exercises[spec.name]) if spec.name in self._exercises else None

    def exec_module(self, module: ModuleType) -> None:
        if isinstance(module, LearnerModule):
            module._execute_()


class Missing:
    """What `from work import f` gives for an `f` that is not there. Only its users fail."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure

    def _fail(self, *args: object, **kwargs: object) -> Any:
        raise self.failure

    __call__ = __eq__ = __bool__ = __iter__ = __getitem__ = _fail
    __hash__ = object.__hash__

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or is_probe(name):
            raise AttributeError(name)
        raise self.failure


class Learner:
    """The learner's modules, as one run of an ordinary suite imports them."""

    def __init__(self, session: Session, reference: Callable[[str], ModuleType]) -> None:
        self.session, self.reference = session, reference
        self.is_importing = False
        """Whether the suite's own modules are being imported, as opposed to a test being run."""
        self.imported: set[str] = set()

    def module(self, exercise: str) -> ModuleType:
        return LearnerModule(self, exercise)

    def load(self, exercise: str) -> Any:
        """As in Python, importing a module that was dropped, or reloading it, runs it again."""
        session, is_again = self.session, exercise in self.imported
        self.imported.add(exercise)
        if is_again and not self.is_importing:
            return session.request("run", exercise, "", rules=Rules.PLAIN)
        if exercise == session.program.name:
            return session.module(Rules.PLAIN)[0]
        session.connect()
        return session.request("import", exercise, rules=Rules.PLAIN)


class LearnerModule(ModuleType):
    _learner_: Learner
    _exercise_: str
    _module_: Any

    def __init__(self, learner: Learner, exercise: str) -> None:
        super().__init__(exercise)
        vars(self).update(_learner_=learner, _exercise_=exercise, _module_=None)

    def _execute_(self) -> None:
        module = vars(self)["_module_"] = self._learner_.load(self._exercise_)
        if not (remote := remote_of(module)):
            self._learner_.session.garbled()
        remote.origin = Origin(counterpart=lambda: self._learner_.reference(self._exercise_))

    @property
    def __doc__(self) -> Any:  # type: ignore[override]
        return attribute(self._module_, "__doc__")

    def __dir__(self) -> Any:
        return dir(self._module_)

    def __getattr__(self, name: str) -> Any:
        if name in _LOCAL or is_probe(name) or self._module_ is None:
            raise AttributeError(name)
        learner, session = self._learner_, self._learner_.session
        ours = vars(learner.reference(self._exercise_)) if learner.is_importing else {}
        # `import *` must not let the learner's names take the place of `np` or `len` in the suite.
        if name == "__all__":
            ours = vars(learner.reference(self._exercise_))
            return ours.get(name) or [key for key in ours if not key.startswith("_")]
        if name in ours and _is_from_library(ours[name]):
            return ours[name]
        try:
            is_function = isfunction(ours.get(name)) and self._exercise_ == session.program.name
            known = session.loaded_function(name) if is_function else None
            return attribute(self._module_, name, known)
        except AttributeError as error:
            if (failure := failure_of(error)) is None or failure.frames:
                raise
            # Each `mock.patch` of `open` or `input` comes here, and those are no misspellings.
            defined = () if name in vars(builtins) else dir(self._module_)
            failure = missing(session.program, name, defined, self._exercise_)
            if name in ours:
                return Missing(failure)
            attach(error, failure)
            raise

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _LOCAL or self._module_ is None or isinstance(value, LearnerModule):
            vars(self)[name] = value
        else:
            assign(self._module_, name, value)
            self._module_._remote_.origin.assigned.pop(name)

    def __delattr__(self, name: str) -> None:
        delattr(self._module_, name)


def _is_from_library(value: Any) -> bool:
    if not (isinstance(value, ModuleType) or callable(value)):
        return False
    module = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    name = getattr(value, "__name__", "")
    is_there = (
        isinstance(value, ModuleType) or getattr(sys.modules.get(module), name, None) is value
    )
    return is_there and not module.startswith("_reference")
