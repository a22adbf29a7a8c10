"""One schema, read from several sources under the rules of trust."""
