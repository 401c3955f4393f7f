"""Speed and memory, measured against their targets. docs/benchmarks.md has the method and the figures."""
