"""Questions: the marked quiz and its scoring, and the unmarked drills, practice and review."""
