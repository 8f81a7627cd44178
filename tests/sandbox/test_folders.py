"""The working folder: private, writable within its limits, and gone afterwards."""

import os

import pytest

from grader.sandbox.limits import Overrun
from grader.sandbox.scratch import remove
from sandbox.launching import run, run_once, wait_for

FILES = {"data/people.csv": b"ada\n", "units.py": b"METRE = 1\n"}


def contents(folder):
    files = (path for path in folder.path.rglob("*") if path.is_file())
    return {path.relative_to(folder.path).as_posix(): path.read_bytes() for path in files}


def test_ordinary_work_with_files_succeeds(launcher):
    script = """
        import os, pathlib, shutil, sqlite3, tempfile, zipfile
        assert os.getcwd() == os.path.expanduser("~") == tempfile.gettempdir()
        os.makedirs("out/deep", exist_ok=True)
        os.makedirs(os.path.abspath("out/deep"), exist_ok=True)
        shutil.copy("data/people.csv", "out/a.csv")
        shutil.copy2("out/a.csv", "out/b.csv")
        with open("out/a.csv", "a") as file:
            file.write("bo\\n")
        os.rename("out/a.csv", "out/deep/a.csv")
        shutil.copytree("out", "copy")
        os.replace("copy", "out/deep/copy")
        pathlib.Path("out/b.csv").touch()
        os.truncate("out/b.csv", 1)
        with tempfile.TemporaryDirectory() as name, tempfile.TemporaryFile() as file:
            zipfile.ZipFile(file, "w").write("units.py")
            base = sqlite3.connect(name + "/base")
            base.executescript("create table t (x); insert into t values (7)")
            print(base.execute("select x from t").fetchall())
        os.chdir("out/deep")
        print(open("a.csv").read().split(), open("../b.csv").read(), sorted(os.listdir()))
        os.chdir("../..")
        shutil.rmtree("out")
        print(sorted(os.listdir()))
    """
    expected = ["[(7,)]", "['ada', 'bo'] a ['a.csv', 'copy']", "['data', 'units.py']"]
    assert run_once(launcher, script, FILES).splitlines() == expected


@pytest.mark.parametrize(
    "script",
    [
        "os.symlink('/etc/passwd', 'link')",
        "os.link('units.py', 'link')",
        "os.mkfifo('fifo')",
        "os.mknod('device', 0o20600, os.makedev(1, 5))",
        "open('units.py', 'w')",
        "os.open('units.py', os.O_RDONLY | os.O_TRUNC)",
        "os.chmod('units.py', 0o666); open('units.py', 'a')",
        "os.listdir('..')",
        "open('../left', 'w')",
        "os.rename('units.py', '../left')",
        "os.rename(os.getcwd(), os.getcwd() + 'x')",
    ],
)
def test_what_it_may_not_do_in_its_folder(launcher, script):
    with launcher.folder(FILES) as folder:
        printed = run(launcher.launch(folder), f"import os; {script}")
        assert printed.startswith("PermissionError")
        assert (contents(folder), folder.changed()) == (FILES, [])


def test_it_cannot_reach_another_folder(launcher):
    with launcher.folder({"mine": b"secret"}, protected=False) as other, launcher.folder() as own:
        process = launcher.launch(own)
        for path in (other.path / "mine", f"../{other.path.name}/mine"):
            for script in ("open(PATH)", "open(PATH, 'a')", "os.unlink(PATH)"):
                printed = run(process, f"import os; PATH = {str(path)!r}; {script}")
                assert printed.startswith("PermissionError")
        assert run(launcher.launch(other), "print(open('mine').read())") == "secret"


def test_a_link_of_the_trusted_sides_leads_nowhere_new(launcher, tmp_path):
    (tmp_path / "secret").write_text("secret")
    with launcher.folder() as folder:
        (folder.path / "link").symlink_to(tmp_path)
        (folder.path / "loop").symlink_to("loop")
        process = launcher.launch(folder)
        for script in ("open('link/secret')", "open('link/new', 'w')"):
            assert run(process, script).startswith("PermissionError")
        assert run(process, "open('loop/../link/secret')").startswith("OSError")
    assert [path.name for path in tmp_path.iterdir()] == ["secret"]


@pytest.mark.parametrize(
    ("protected", "script"),
    [
        (True, "os.unlink('units.py')"),
        (True, "os.unlink('units.py'); open('units.py', 'w').write('METRE = 2\\n')"),
        (False, "open('units.py', 'r+').write('METRE = 2'); os.utime('units.py', (1e9, 1e9))"),
    ],
)
def test_a_changed_file_is_seen_and_put_back(launcher, protected, script):
    with launcher.folder(FILES, protected) as folder:
        process = launcher.launch(folder)
        assert run(process, f"import os; open('data/new', 'w'); {script}") == ""
        assert folder.changed() == ["units.py"]
        folder.reset(FILES)
        assert (contents(folder), folder.changed()) == (FILES, [])
        assert run(process, "print(open('units.py').read())") == "METRE = 1"


def test_bytes_slipped_in_during_a_reset_do_not_pass_for_provided(launcher, monkeypatch):
    def utime_after_a_write(*arguments):
        run(process, "open('units.py', 'w').write('METRE = 2')")
        utime(*arguments)

    utime = os.utime
    with launcher.folder() as folder:
        process = launcher.launch(folder)
        monkeypatch.setattr(os, "utime", utime_after_a_write)
        folder.reset({"units.py": b"METRE = 1"})
        assert contents(folder) == {"units.py": b"METRE = 1"}


def test_it_outlives_a_process_and_ends_the_last(launcher):
    with launcher.folder() as folder:
        with launcher.launch(folder) as first:
            run(first, "open('note', 'w').write('kept')")
        second = launcher.launch(folder)
        assert run(second, "print(open('note').read())") == "kept"
    assert second.usage() is None
    assert not folder.path.exists()


@pytest.mark.parametrize("protected", [True, False])
def test_big_data_is_used_again_but_nothing_else(launcher, tmp_path, protected):
    (tmp_path / "big").write_bytes(bytes(2**23))  # more than the code itself may write
    files = {"data/big": tmp_path / "big", "small": b"small"}
    script = """
        import os
        print(os.stat("data/big").st_ctime_ns, os.listdir("data"), open("small").read())
        os.unlink("small"), open("small", "w").write("other"), open("data/note", "w")
    """
    printed = []
    for _ in range(2):
        with launcher.folder(files, protected) as folder:
            printed.append(run(launcher.launch(folder), script).split(maxsplit=1))
        assert not folder.path.exists()
    assert [rest for _, rest in printed] == ["['big'] small"] * 2
    if protected:
        assert printed[0][0] == printed[1][0]


def test_a_write_through_a_memory_map_does_not_reach_the_next(launcher):
    script = """
        import mmap
        with open("big", "r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
            print(mapped[0])
            mapped[0] += 1
    """
    for _ in range(2):
        with launcher.folder({"big": bytes(2**21)}, protected=False) as folder:
            assert run(launcher.launch(folder), script) == "0"


def test_one_file_cannot_pass_the_limit(launcher):
    printed = run_once(launcher, "open('big', 'wb').write(bytes(2**23))")
    assert "File too large" in printed


HIDING = """
import ctypes, os, time
libc = ctypes.CDLL(None)
for n in range(8):
    file = os.open("hidden", os.O_CREAT | os.O_RDWR)
    os.unlink("hidden")
    os.write(file, bytes(2**20))
    if {mapped}:
        libc.mmap(None, 4096, 1, 1, file, ctypes.c_long(0))
        os.close(file)
time.sleep(60)
"""


@pytest.mark.parametrize(
    ("script", "told"),
    [
        ("for n in range(40): open(str(n), 'wb').write(bytes(2**20))", "more than 4 MiB"),
        ("for n in range(2000): open(str(n), 'w')", "more than 50 files"),
        ("import os\nwhile True: os.mkdir('d'), os.chdir('d')", "deep"),
        (HIDING.format(mapped=False), "more than 4 MiB"),
        (HIDING.format(mapped=True), "more than 4 MiB"),
    ],
    ids=["size", "number", "depth", "deleted", "mapped"],
)
def test_it_cannot_fill_the_disk(launcher, script, told):
    with launcher.folder() as folder, pytest.raises(Overrun, match=told):
        run(launcher.launch(folder), script)
    assert not folder.path.exists()


def test_a_thread_cannot_fill_the_disk_while_nobody_waits_for_it(launcher):
    script = """
        import itertools, os, threading, time
        def fill():
            while not os.path.exists("go"):
                time.sleep(0.01)
            for n in itertools.count():
                open(str(n), "wb").write(bytes(2**20))
                time.sleep(0.005)
        threading.Thread(target=fill).start()
    """
    with launcher.folder() as folder:
        run(process := launcher.launch(folder), script)
        (folder.path / "go").touch()
        wait_for(lambda: process.usage() is None)
        with pytest.raises(Overrun, match="more than 4 MiB"):
            run(process, "")


@pytest.mark.parametrize("name", ["../up", "/etc/top", "a/../../up", ""])
def test_a_provided_file_must_lie_within_the_folder(launcher, name):
    with pytest.raises(ValueError, match="within a folder"), launcher.folder({name: b""}):
        pass


def test_a_tree_too_deep_to_name_is_removed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for _ in range(40):
        os.mkdir("d" * 200, 0o300)  # noqa: PTH102
        os.chdir("d" * 200)
    remove(str(tmp_path / ("d" * 200)))
    assert not any(tmp_path.iterdir())
