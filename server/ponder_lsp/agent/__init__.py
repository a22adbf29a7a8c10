"""The ReAct loop, and the one object that owns a workspace's state."""
