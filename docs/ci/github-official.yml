# Official marks. Save it as .github/workflows/marks.yml in a private staff repository that holds
# the course, learners.txt and collect.sh. The secret LEARNERS_TOKEN needs read access to the
# contents of the learners' repositories.
name: Official marks

on: workflow_dispatch

permissions:
  contents: read

env:
  GRADER: git+https://github.com/YOUR-ORGANISATION/grader

jobs:
  marks:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - name: Install grader
        run: pip install "$GRADER"
      - name: Collect the deadline commits
        env:
          LEARNERS_HOST: github.com
          LEARNERS_TOKEN: ${{ secrets.LEARNERS_TOKEN }}
        run: bash collect.sh
      - name: Mark the class
        run: >-
          grader run --class class --course .
          --json marks/report.json --csv marks/marks.csv --html marks/pages
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: marks
          path: marks
