"""What the model can do, and what needs the user's approval."""
