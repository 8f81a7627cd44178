import pytest

from sandbox.launching import RIGHTS, has_landlock, opened


@pytest.fixture(scope="module", params=list(RIGHTS))
def launcher(request):
    """One for each way to confine."""
    with opened(request.param) as launcher:
        yield launcher


@pytest.fixture(scope="module")
def best():
    """The way to confine that this machine would choose."""
    return "landlock" if has_landlock() else "seccomp"
