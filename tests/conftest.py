import gc
import os

import support  # noqa: F401 (it sets up the environment)
from grader.sandbox.limits import ONE_THREAD

os.environ.update(ONE_THREAD)
gc.set_threshold(50_000)  # as the command does


def pytest_configure(config):
    if config.getoption("dist", None) == "load":  # `-n` alone leaves a core idle at the end
        config.option.dist = "worksteal"
