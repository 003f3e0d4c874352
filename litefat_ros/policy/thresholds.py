"""The constants of the policy. Those that users may change are in `Settings`.

Each has its unit (angles are radians) and, in brackets, its source:

- sweep: `python -m benchmarks.replay DATA --sweep NAME=a,b,c`.
- chosen: set by judgement, and checked by the scenario tests and that replay.
"""

from math import radians

# Eye closure
ALERT_DELAY_S = 1.0  # s, for a closure that begins with a turn, or is inferred and not observed [chosen]
MAX_TURN_ONSET_S = 0.8  # s after the onset; a later turn exempts nothing [sweep]
EVIDENCE_PER_CLOSED_S = (
    0.1  # s of open readings beyond `reopen_s`, per s of closure, up to DEBOUNCE_S [chosen]
)
CONFIDENCE_LOSS_PER_PROBABILITY = 2.0  # an open reading's weight is 1 - this * closed probability [chosen]
SUSPENSION_TIMEOUT_S = 1.0  # s after which a blink that ended out of view is discarded [chosen]
EXEMPT_YAWNS_PER_MINUTE = 2  # each adds `yawn_defer_max_s` to the quota [chosen]
BLINK_QUOTA_S = 12.0  # s per minute left out of PERCLOS: twice the closed time at a high blink rate [chosen]
MIN_PERCLOS_OBSERVED_S = 30.0  # s of the last minute [chosen]

# Posture
SLUMP_BACKWARD_PITCH = radians(25)  # rad; forwards the limit is `down_deg` [chosen]
SLUMP_ROLL = radians(30)  # rad [chosen]
SLUMP_DROP_DISTANCE = 0.5  # face widths below the baseline position [sweep]
MAX_SEATED_LEAN = 1.0  # face widths from the baseline position [chosen]
UPRIGHT_SLUMP_RATIO = 0.5  # fraction of those limits below which the head is upright [chosen]
MAX_UPRIGHT_CAMERA_PITCH = radians(25)  # rad below the camera axis [chosen]
MAX_MOTIONLESS_S = 5.0  # s for which a head motion shows that the driver is awake [chosen]
SCAN_AMPLITUDE = radians(15)  # rad of yaw for a reversal [chosen]
SCAN_REVERSAL_COUNT = 3  # reversals in a scan; a fall to one side causes one at most [chosen]
SCAN_WINDOW_S = 20.0  # s; under LIKELY_ROAD_TIMEOUT_S, so that a past scan cannot teach a new pose [chosen]
TURN_WINDOW_S = 0.45  # s over which a turn is measured [chosen]
MIN_TURN_YAW = radians(20)  # rad: delays a closure's alert, or explains the loss of a face [sweep]
MIN_OBLIQUE_YAW = radians(25)  # rad from the camera, beyond which MIN_OUTWARD_YAW suffices [chosen]
MIN_OUTWARD_YAW = radians(8)  # rad further from the camera than the neutral pose [chosen]

# Eyelids
DEFAULT_ASPECT_RATIO = 0.24  # ratio: the baseline of open eyes until one is measured [chosen]
MIN_ASPECT_RATIO = 0.12  # ratio: the lowest baseline [chosen]
MAX_ASPECT_RATIO = 0.45  # ratio: the highest baseline [chosen]
BASELINE_SAMPLE_PERIOD_S = 0.2  # s [chosen]
MIN_VALID_SAMPLE_COUNT = 15  # samples from which the baseline is valid [chosen]
CALIBRATED_SAMPLE_COUNT = 100  # samples from which MAX_BASELINE_DECLINE applies [chosen]
MAX_SAMPLE_COUNT = 600  # samples kept [chosen]
MIN_NON_LOWERED_SAMPLE_COUNT = 5  # samples from which lowered eyelids are left out of the baseline [chosen]
MAX_BASELINE_DECLINE = 0.05  # fraction; a larger decline indicates drowsiness [chosen]
MAX_BASELINE_HEAD_ANGLE = radians(15)  # rad from the neutral pose, for a frame to be sampled [chosen]
MAX_CAMERA_YAW = radians(60)  # rad; beyond it, the landmarker cannot locate the eyes [chosen]
OPENNESS_FLOOR = 0.75  # openness of an eye that the network classifies as open, however narrow [chosen]
OPENNESS_HYSTERESIS = 0.08  # openness added to `closed_openness` during a closure [chosen]
UNCERTAIN_CLOSED_PROBABILITY = 0.33  # probability above which an eye is never open [chosen]
LOWERED_CLASS_WEIGHT = 0.25  # weight against the other classes, so that no closure is a glance [chosen]
MIN_LOWERED_PROBABILITY = 0.5  # probability [chosen]
MAX_LOWERED_ASPECT_RATIO = 0.7  # fraction of the baseline that lowered eyelids must be under [chosen]

# Blinks
BLINK_ONSET_RATIO = 0.6  # fraction of the recent aperture under which a blink starts [chosen]
BLINK_REOPEN_FRACTION = 0.5  # fraction of its decrease that the aperture must recover [chosen]
MIN_BLINK_BASELINE = 0.4  # aperture; a decrease from a lower one is noise [chosen]
BLINK_TIME_CONSTANT_S = 0.3  # s, of the recent aperture as it falls; it rises six times faster [chosen]

# Gaze and glances
ZONE_HYSTERESIS = radians(3)  # rad [chosen]
MAX_EYE_COMPENSATION = radians(12)  # rad of head rotation that opposite eye rotation may cancel [chosen]
PITCH_PER_EXCESS_APERTURE = radians(60)  # rad; eyelids measure an upward gaze better than irises [chosen]
MAX_PITCH_CORRECTION = radians(9)  # rad, the limit of that [chosen]
MAX_BLINK_TRANSITION_S = 0.25  # s for which a blink passes through the lowered state [chosen]

# Manoeuvres
MIN_BEND_YAW_RATE = 0.1  # rad/s [chosen]
PATH_PREVIEW_S = 1.5  # s of the yaw rate that widen `sideways_deg` on the side of a bend [chosen]
MAX_PATH_YAW = radians(35)  # rad, the limit of that [chosen]
MANOEUVRE_QUOTA_S = 30.0  # s per minute, for looking into bends and for reversing out of view [chosen]

# Calibration of the neutral pose
MIN_USABLE_S = 5.0  # s [chosen]
MIN_CALIBRATED_S = 30.0  # s [chosen]
MAX_CLUSTER_WEIGHT_S = 300.0  # s [chosen]
POSE_SAMPLE_PERIOD_S = 0.1  # s [chosen]
CLUSTER_RADIUS = radians(12)  # rad [chosen]
PITCH_TOLERANCE = radians(9)  # rad within which two poses are level with each other [chosen]
AMBIGUITY_RATIO = 0.5  # fraction of the primary cluster's weight that makes it ambiguous [chosen]
LIKELY_ROAD_TIMEOUT_S = 24.0  # s in other poses before one that probably faces the road replaces it [chosen]
UNLIKELY_ROAD_TIMEOUT_S = 75.0  # s before any other does: longer than a minute's look at a phone [chosen]
TIMEOUT_DECAY_RATE = 10.0  # s subtracted from those times per s in the neutral pose [chosen]

# Yawns. LiteFat has false positives on speech, so the mouth aspect ratio confirms its class. The
# landmarker misses some yawns, so the class is also accepted after CONFIRMATION_TIMEOUT_S.
YAWN_MOUTH_ASPECT_RATIO = 0.38  # ratio [chosen]
WIDE_MOUTH_ASPECT_RATIO = 0.3  # ratio [chosen]
WIDE_MOUTH_EXIT_ASPECT_RATIO = 0.2  # ratio; lip landmarks are noisy in infrared [chosen]
MIN_WIDE_DURATION_S = 0.6  # s: longer than a syllable [chosen]
CONFIRMATION_TIMEOUT_S = 2.0  # s for which the class waits for a wide mouth, and the reverse [chosen]
MAX_OCCLUSION_S = 3.0  # s for which a yawn continues after a wide mouth is occluded [chosen]

# Rules
DEBOUNCE_S = 0.5  # s; a shorter gap does not end a dropout, a glance or a yawn [chosen]
EXEMPTION_QUOTA_S = 10.0  # s per minute, each for mirror checks, blink transitions and dropouts [chosen]
RELEASE_RATIO = 0.8  # fraction of its threshold down to which a level is kept [chosen]
PERCLOS_SEVERE_RATIO = 2.0  # multiple of `perclos_warning` [chosen]
HAND_TIMEOUT_S = 3.0  # s without a positive sample, after which a hand has left the ear [chosen]
MIN_HAND_SAMPLE_FRACTION = 0.6  # fraction of the samples in `hand_at_ear_s` that are positive [chosen]
HAND_WARNING_S = 3.0  # s for which `hand_at_ear_warning` sounds [chosen]
HAND_WARNING_REPEAT_S = 30.0  # s between those warnings [chosen]
MIN_SCORED_CALL_S = 9.0  # s: `hand_at_ear_s` plus the search, from which a notice is due [chosen]
HAND_AT_EAR_SCORE = 0.5  # score [chosen]
TALKING_SCORE = 0.3  # score [chosen]
SCORE_DECAY_S = 10.0  # s for `fatigue` or `distraction` to decay from 1 to 0 [chosen]

# Drowsiness. The sweeps are on eyelids/, with `python -m benchmarks.drowsiness DATA`.
BLINK_START_LEVEL = 0.8  # fraction of the baseline opening [chosen]
BLINK_END_LEVEL = 0.7  # fraction of the baseline opening [chosen]
BASELINE_OPENING_RATE = 0.03  # fraction per s by which the baseline opening can change [chosen]
MAX_TIMED_BLINK_S = 1.0  # s; a longer one counts as this long [chosen]
MIN_BLINK_TIMING_FPS = 14.0  # frames per s: the common rate of 15, less jitter [sweep]
DROWSINESS_WINDOW_S = 300.0  # s [chosen]
MIN_BLINK_COUNT = 3  # blinks in the window; one closure is not a trend [chosen]
TYPICAL_BLINK_S = 0.17  # s: between the means of rested people in eyelids/ and in blinks/ [chosen]
MAX_RESTED_BLINK_S = 0.28  # s: the highest baseline, just above that of anyone in blinks/ [chosen]
BLINK_LOG_DEVIATION = 0.45  # standard deviation of one person's log durations [chosen]
DROWSY_RATIO = 1.25  # multiple of the baseline for a notice [sweep]
STRONG_DROWSY_RATIO = 1.75  # multiple of the baseline for a warning [chosen]
MAX_DROOP_RATIO = 1.1  # the most that drooping eyelids add, because the sun narrows them too [chosen]
