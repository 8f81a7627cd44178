import pytest

from support import copy_course


@pytest.fixture(scope="session")
def quick_course(tmp_path_factory):
    """The bundled course, in which an endless loop is soon stopped."""
    return copy_course(tmp_path_factory.mktemp("quick"), call_cpu_seconds=0.3)


@pytest.fixture(scope="session")
def private_course(tmp_path_factory):
    folder = copy_course(tmp_path_factory.mktemp("private"))
    manifest = folder / "exercises" / "course.toml"
    manifest.write_text(manifest.read_text("utf-8").replace("public = true", ""), "utf-8")
    return folder
