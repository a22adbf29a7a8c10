"""The wire formats. Each builds a body from a request, and a reply from events."""
