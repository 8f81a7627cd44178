pytest_plugins = ["grader.suite.plugin"]
