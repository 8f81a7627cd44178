"""A learner's folder: their modules, lessons, quiz answers and progress."""

from grader.workspace.creation import create_workspace, edited_stubs
from grader.workspace.updating import update_workspace
from grader.workspace.workspace import Workspace, find_workspace

__all__ = ["Workspace", "create_workspace", "edited_stubs", "find_workspace", "update_workspace"]
