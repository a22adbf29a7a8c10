"""Actions as text: the five dialects, and native calls that a server leaked."""
