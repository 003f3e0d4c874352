"""Time-dependent signals that the rules evaluate: calibration, eye closure, gaze and yawns."""
