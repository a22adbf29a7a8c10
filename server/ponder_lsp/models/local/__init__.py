"""The embedded model: llama.cpp in a child process, for use with no key and no network."""
