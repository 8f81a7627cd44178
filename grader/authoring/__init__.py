"""For course authors: make a course, prove it, and release the learner's kit."""
