import os

from grader.sandbox.limits import ONE_THREAD

os.environ.update(ONE_THREAD)
