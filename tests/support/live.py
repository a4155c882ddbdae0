"""A real `jide serve`, for tests that go through the front door."""
