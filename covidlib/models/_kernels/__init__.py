"""Hand-written CPU layers. Each stands beside torch's own in the tests."""
