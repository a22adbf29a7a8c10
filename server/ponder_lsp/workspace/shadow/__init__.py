"""Where commands run: the workspace as the proposal would leave it, apart from the real one."""
