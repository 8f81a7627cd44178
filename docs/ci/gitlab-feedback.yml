# Feedback on every push. Save it as .gitlab-ci.yml in a learner's repository.
# A learner can edit this file, so it holds no secret and its marks are not official.
feedback:
  image: python:3.12
  timeout: 15m
  variables:
    GRADER: git+https://gitlab.com/YOUR-GROUP/grader
  before_script:
    - pip install "$GRADER"
  script:
    - |
      if [ -d .grader/course ] || { [ -f exercises/course.toml ] && [ ! -d solutions ]; }; then
        grader check  # a kit, or a workspace made from one: only visible examples
      else
        grader run --junit junit.xml
      fi
  artifacts:
    when: always
    reports:
      junit: junit.xml
