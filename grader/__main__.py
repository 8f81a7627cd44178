"""`python -m grader`."""

import sys

if __name__ == "__main__":
    if not sys.flags.safe_path:
        # `-m` put the current folder first, where a submission's numpy.py would be imported.
        del sys.path[0]
    from grader.cli import main

    main()
