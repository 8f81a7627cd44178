"""The screen on which an exercise is read, written, checked and explored."""
