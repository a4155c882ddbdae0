"""Measures Jide over HTTP on its embedded defaults, beside mem0. See docs/benchmarks.md."""
