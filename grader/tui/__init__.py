"""The learner's app: screens and widgets. Marking and saving are done by the layers below."""
