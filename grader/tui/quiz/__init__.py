"""The screens that ask questions: the marked quiz, drills, practice and the daily review."""
