# Feedback on every push. Save it as .github/workflows/feedback.yml in a learner's repository.
# A learner can edit this file, so it holds no secret and its marks are not official.
name: Feedback

on: [push, workflow_dispatch]

permissions:
  contents: read

env:
  GRADER: git+https://github.com/YOUR-ORGANISATION/grader

jobs:
  feedback:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - name: Install grader
        run: pip install "$GRADER"
      - name: Check the work
        run: |
          if [ -d .grader/course ] || { [ -f exercises/course.toml ] && [ ! -d solutions ]; }; then
            grader check  # a kit, or a workspace made from one: only visible examples
          else
            grader run
          fi
