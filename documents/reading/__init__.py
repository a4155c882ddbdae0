"""From a file's bytes to passages. Nothing here imports Django: it also runs in a child process."""
