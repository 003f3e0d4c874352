"""Benchmarks against the peer. Run each as `python -m benchmarks.NAME DATA` under scripts/in-ros."""
