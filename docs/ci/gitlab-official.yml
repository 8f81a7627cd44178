# Official marks. Save it as .gitlab-ci.yml in a private staff repository that holds the course,
# learners.txt and collect.sh. The masked variable LEARNERS_TOKEN needs read_repository on the
# learners' projects. Start it with "New pipeline", or from a schedule.
marks:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "web" || $CI_PIPELINE_SOURCE == "schedule"
  variables:
    GRADER: git+https://gitlab.com/YOUR-GROUP/grader
    LEARNERS_HOST: $CI_SERVER_HOST
  before_script:
    - pip install "$GRADER"
  script:
    - bash collect.sh
    - >-
      grader run --class class --course .
      --json marks/report.json --csv marks/marks.csv --html marks/pages
  artifacts:
    when: always
    paths:
      - marks
