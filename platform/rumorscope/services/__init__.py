"""What a user can do. The CLI, the workers and the dashboard all call these functions."""

from rumorscope.services.workspace import Progress, Workspace, no_progress
from rumorscope.settings import Settings, current_settings

__all__ = ["Workspace", "open_workspace"]


def open_workspace(settings: Settings | None = None, progress: Progress = no_progress) -> Workspace:
    """Creates or migrates the workspace as needed, and finishes any change that was cut short."""
    workspace = Workspace(settings or current_settings(), progress)
    if workspace.has_unfinished_loads():
        from rumorscope.services.applying import recover  # costs an import of Polars

        recover(workspace)
    return workspace
