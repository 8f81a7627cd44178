"""Real libraries work when only their package is named, with each way to confine."""

import textwrap
from importlib.util import find_spec

import pytest

from grader.sandbox.limits import Limits, MissingPackage
from sandbox.launching import launcher_for, opened, run_once
from support import run_report, write_files

USES = {
    "pandas": """
        import pandas as pd
        pd.DataFrame({"k": list("aab"), "v": [1, 2, 4]}).to_csv("t.csv")
        table = pd.read_csv("t.csv")
        assert table.groupby("k").v.sum().tolist() == [3, 4] and "4" in str(table.describe())
        assert pd.Timestamp("2020-07-01", tz="UTC").tz_convert("Europe/Paris").hour == 2
        table.plot().figure.savefig("t.png")
    """,
    "scipy": """
        from scipy import integrate, io, linalg, optimize, signal, sparse, stats
        assert round(optimize.minimize(lambda x: (x[0] - 2) ** 2, [0]).x[0]) == 2
        assert linalg.det([[2, 0], [0, 1]]) == 2 and stats.norm.cdf(0) == 0.5
        io.savemat("m.mat", {"m": sparse.eye(2)})
    """,
    "matplotlib": """
        import matplotlib.pyplot as plt
        from mpl_toolkits.mplot3d import Axes3D
        plt.plot([1, 2]), plt.title(r"$\\alpha^2$", family="serif")
        for kind in ("png", "svg", "pdf", "jpg"):
            plt.savefig("plot." + kind, dpi=30)
    """,
    "sklearn": """
        from sklearn import cluster, datasets, ensemble, model_selection
        X, y = datasets.load_iris(return_X_y=True)
        assert len(set(cluster.KMeans(3).fit(X).labels_)) == 3
        forest = ensemble.RandomForestClassifier(5, n_jobs=-1)
        assert model_selection.cross_val_score(forest, X, y, n_jobs=-1).mean() > 0.8
        ensemble.HistGradientBoostingClassifier(max_iter=2).fit(X, y)
    """,
    "joblib": """
        from joblib import Memory, Parallel, delayed
        assert Parallel(n_jobs=2)(delayed(abs)(-n) for n in range(3)) == [0, 1, 2]
        assert Memory("cache", verbose=0).cache(sorted)([2, 1]) == [1, 2]
    """,
    "PIL": """
        from PIL import Image, ImageDraw
        ImageDraw.Draw(image := Image.new("RGB", (9, 9))).text((0, 0), "a")
        image.save("a.jpg")
        assert Image.open("a.jpg").size == (9, 9)
    """,
    "torch": """
        import sys, torch
        assert "torch._dynamo" in sys.modules
        model = torch.nn.Sequential(torch.nn.Conv1d(1, 2, 2), torch.nn.Linear(2, 1))
        optimiser = torch.optim.Adam(model.parameters(), 0.1)
        for batch in torch.utils.data.DataLoader(torch.ones(100, 1, 3), batch_size=2):
            optimiser.zero_grad()
            (loss := model(batch).square().mean()).backward()
            optimiser.step()
        assert loss < 0.05
        torch.save(model.state_dict(), "model.pt")
        model.load_state_dict(torch.load("model.pt"))
    """,
    "sympy": """
        import sympy
        x = sympy.Symbol("x")
        assert sympy.lambdify(x, sympy.simplify(sympy.integrate(2 * x, x)))(3) == 9
    """,
    "networkx": """
        import networkx
        assert len(networkx.pagerank(networkx.karate_club_graph())) == 34
        networkx.draw(networkx.path_graph(3))
    """,
    "seaborn": """
        import seaborn
        seaborn.kdeplot([1, 2, 2, 3]).figure.savefig("plot.png")
    """,
}
QUIETLY = "import sys; sys.stderr = sys.stdout\nif True:"


def skip_unless_installed(package):
    if not find_spec(package):
        pytest.skip(f"{package} is not installed")


@pytest.mark.parametrize("method", ["landlock", "seccomp"])
@pytest.mark.parametrize("package", USES)
def test_a_named_package_works(package, method):
    skip_unless_installed(package)
    with opened(method, (package,), Limits()) as launcher:
        assert run_once(launcher, QUIETLY + USES[package]) == ""


@pytest.mark.parametrize("package", ["sklearn", "torch"])
def test_a_course_need_only_name_the_package(package, tmp_path):
    skip_unless_installed(package)
    body = textwrap.indent(textwrap.dedent(USES[package]), "    ")
    work = f"def use():\n    ### BEGIN SOLUTION{body}    return 1\n    ### END SOLUTION\n"
    manifest = f'format = 1\nid = "c"\ntitle = "C"\npackages = ["{package}"]\n'
    files = {
        "exercises/course.toml": manifest + '[[exercise]]\nid = "work"\ntitle = "W"\npoints = 5',
        "exercises/work.py": "def use():\n    raise NotImplementedError\n",
        "solutions/work.py": work,
        "solutions/suites/test_work.py": "def test_use(learner):\n    assert learner.use() == 1\n",
    }
    write_files(tmp_path / "course", files)
    write_files(tmp_path, {"ada/work.py": work})
    _, report = run_report(tmp_path, "ada", "--course", "course")
    assert report["submissions"][0]["score"] == 5


def test_the_whole_standard_library_can_be_imported_late(launcher):
    script = """
        import asyncio, bz2, ctypes, decimal, hashlib, lzma, mimetypes, sqlite3, ssl, uuid, zoneinfo
        from concurrent.futures import ThreadPoolExecutor
        print(asyncio.run(asyncio.sleep(0, 1)), ThreadPoolExecutor().submit(abs, -2).result())
        print(mimetypes.guess_type("a.png")[0], len(hashlib.sha256().digest()))
        print(uuid.uuid4().version)
    """
    assert run_once(launcher, script).split() == ["1", "2", "image/png", "32", "4"]


def test_other_packages_are_not_found(best):
    with opened(best, ("jinja2",)) as launcher:
        assert run_once(launcher, "import markupsafe, jinja2.sandbox") == ""
        assert run_once(launcher, "import pytest").startswith("ModuleNotFoundError")
        assert run_once(launcher, f"open({pytest.__file__!r})").startswith("PermissionError")


@pytest.mark.parametrize("method", ["landlock", "seccomp"])
def test_any_package_can_be_imported_late_if_that_is_allowed(method, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", "/dev/null/unwritable")
    (tmp_path / "data").mkdir()
    for name in ("data/shared", "source"):
        (tmp_path / name).write_text(name)
    more = {"any_package": True, "optional_modules": ("missing",)}
    more |= {"secrets": (str(tmp_path),), "readable": (str(tmp_path / "data"),)}
    script = f"""
        import importlib.metadata, matplotlib.font_manager
        print(importlib.metadata.version("pytest"), open("{tmp_path}/data/shared").read())
        open("{tmp_path}/source")
    """
    with opened(method, limits=Limits(), **more) as launcher:
        printed = run_once(launcher, QUIETLY + script)
    assert printed.startswith(f"{pytest.__version__} data/shared\nPermissionError")


def test_a_folder_on_the_path_is_importable_whole_if_installed_or_shared(
    best, tmp_path, monkeypatch
):
    modules = {"site-packages/tool/_vendor/a.py": "", "shared/b.py": "", "project/c.py": ""}
    write_files(tmp_path, modules)
    for name in modules:
        monkeypatch.syspath_prepend((tmp_path / name).parent)
    with opened(best, any_package=True, readable=(str(tmp_path / "shared"),)) as launcher:
        assert run_once(launcher, "import a, b, c") == "ModuleNotFoundError: No module named 'c'"


def test_a_missing_package_is_named_each_time(best):
    with launcher_for(best, ("not_installed",)) as launcher:
        for _ in range(2):
            with pytest.raises(MissingPackage, match="not_installed"):
                launcher.wait_until_ready()
