"""Does a library's slow first-use work once, so that it costs no learner's time or memory."""

import importlib
import io
import os
import subprocess
import sys
import warnings
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path


@contextmanager
def if_it_works() -> Iterator[None]:
    with suppress(Exception, SystemExit), warnings.catch_warnings(action="ignore"):
        yield


def finish_importing(packages: Iterable[str]) -> None:
    """SciPy, scikit-learn and others list submodules that they load only when asked."""
    for package in packages:
        module = sys.modules[package]
        for name in getattr(module, "__all__", ()) if hasattr(module, "__path__") else ():
            if name not in vars(module) and package != "numpy":
                with if_it_works():
                    importlib.import_module(f"{package}.{name}")
    for package, first_use in _FIRST_USES.items():
        if package in sys.modules:
            with if_it_works():
                first_use()


def choose_font_cache() -> None:
    """One for each install of matplotlib, kept between runs where the user's cache is writable."""
    spec = find_spec("matplotlib")
    caches = os.environ.pop("MPLCONFIGDIR")
    if spec and spec.origin:
        install = f"{spec.origin} {Path(spec.origin).stat().st_mtime}"
        cache = Path(caches, f"{zlib.crc32(os.fsencode(install)):x}")
        with suppress(OSError):
            cache.mkdir(parents=True, exist_ok=True)
        if not os.access(cache, os.W_OK):
            cache = Path(os.environ["HOME"], "fonts")
            cache.mkdir(exist_ok=True)
        os.environ["MPLCONFIGDIR"] = str(cache)


def fill_font_cache() -> None:
    """For code that imports matplotlib late, and could not write the cache itself."""
    if (cache := os.environ.get("MPLCONFIGDIR")) and not any(Path(cache).glob("fontlist*.json")):
        code = "import sys; sys.path[:] = sys.argv[1:]; import matplotlib.font_manager"
        subprocess.run([sys.executable, "-SPc", code, *sys.path], capture_output=True)


def _plot() -> None:
    pyplot = importlib.import_module("matplotlib.pyplot")
    pyplot.plot([0, 1])
    pyplot.savefig(io.BytesIO(), format="png", dpi=20)
    pyplot.close("all")


def _train() -> None:
    """An optimiser's first step imports `torch._dynamo`, which takes seconds."""
    torch = importlib.import_module("torch")
    weight = torch.zeros(1, requires_grad=True)
    weight.grad = torch.ones(1)  # `backward` may start threads, which a fork would lose
    torch.optim.Adam([weight]).step()


_FIRST_USES = {"matplotlib": _plot, "torch": _train}
