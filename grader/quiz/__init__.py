"""Quizzes: reading and saving answers, and scoring them."""
