"""Checks of a camera against the monitor's requirements, for `litefat check` and the node's diagnostics."""
