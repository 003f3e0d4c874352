# Every setting at its default. The key matches the node in any namespace.
/**/driver_monitor:
  ros__parameters:
    # Configure and activate at start-up (true or false)
    autostart: true
    # Topic of the vehicle speed; empty disables the speed input (a string)
    speed_topic: ""
    # Activity model file from `litefat export`; empty selects the bundled model (a string)
    model: ""
    # Eye model file from `litefat train-eyes`; empty selects the bundled model (a string)
    eye_model: ""
    # Directory of the face and hand networks; setting it disables downloads (a string)
    models_dir: ""
    # Run the face mesh only a few times per second while the head is stationary (true or false)
    skip_unchanged: true
    # Clockwise rotation that makes the image upright (one of 0, 90, 180, 270)
    rotation: 0
    # The camera image is mirrored horizontally (true or false)
    mirrored: false
    # Search region for the driver's face: left, top, right, bottom, as fractions of the received image (numbers from 0 to 1)
    driver_region: [0.0, 0.0, 1.0, 1.0]
    # Head yaw relative to the camera when facing the road; NaN calibrates it automatically (from -70 to 70 deg)
    forward_yaw_deg: .nan
    # Head pitch relative to the camera when facing the road; NaN calibrates it automatically (from -60 to 60 deg)
    forward_pitch_deg: .nan
    # Time without an image before the status is `no_camera` (from 0.1 to 10 s)
    camera_timeout_s: 0.5
    # Duration of frozen or looping images before the status is `fault` (from 1 to 60 s)
    frozen_s: 5.0
    # Eye openness below which the eyes are classified as closed (from 0.2 to 0.8)
    closed_openness: 0.6
    # Maximum eye closure duration that counts as a blink (from 0.1 to 1 s)
    blink_max_s: 0.5
    # Minimum time with open eyes that resets the closure timer (from 0 to 1 s)
    reopen_s: 0.15
    # Eye closure duration for a warning and for counting a microsleep (from 0.1 to 10 s)
    eyes_closed_warning_s: 1.0
    # Eye closure duration for a critical alert (from 0.1 to 30 s)
    eyes_closed_critical_s: 3.0
    # Duration of closed eyes or a slumped posture for a critical alert (from 0.1 to 60 s)
    unresponsive_s: 6.0
    # Duration of occluded eyes in a detected face for a notice (from 0.1 to 600 s)
    eyes_unseen_s: 10.0
    # PERCLOS threshold for a notice (from 0.01 to 1)
    perclos_notice: 0.08
    # PERCLOS threshold for a warning (from 0.01 to 1)
    perclos_warning: 0.15
    # Yawn count within `yawn_window_s` for a warning (an integer from 1 to 100)
    yawn_warning_count: 3
    # Length of the sliding window for counting yawns (from 10 to 3600 s)
    yawn_window_s: 300.0
    # Time after a yawn during which eye closure is exempt (from 0 to 5 s)
    yawn_grace_s: 1.5
    # Maximum eye closure duration that a yawn exempts (from 0 to 15 s)
    yawn_defer_max_s: 6.0
    # Duration of a yawning or PERCLOS warning (from 0.1 to 60 s)
    window_warning_s: 3.0
    # Minimum interval before a yawning or PERCLOS warning repeats (from 1 to 3600 s)
    window_repeat_s: 300.0
    # Talking triggers a notice, in addition to raising `distraction` (true or false)
    talking_notice: false
    # Run the hand networks; false disables the cause `hand_at_ear` (true or false)
    detect_hands: true
    # Time from the first detection of a hand at the ear to a notice (from 1 to 60 s)
    hand_at_ear_s: 4.0
    # A hand at the ear triggers a warning for 3 s every 30 s, in addition to the notice (true or false)
    hand_at_ear_warning: false
    # Downward angle above which the driver is looking away (from 5 to 60 deg)
    down_deg: 20.0
    # Downward glance duration for a notice (from 0.1 to 60 s)
    down_notice_s: 2.0
    # Downward glance duration for a warning (from 0.1 to 60 s)
    down_warning_s: 3.0
    # Downward glance duration for a critical alert (from 0.1 to 60 s)
    down_critical_s: 6.0
    # Sideways or upward angle above which the driver is looking away (from 10 to 80 deg)
    sideways_deg: 30.0
    # Sideways glance duration for a notice (from 0.1 to 60 s)
    sideways_notice_s: 3.0
    # Sideways glance duration for a warning (from 0.1 to 60 s)
    sideways_warning_s: 4.0
    # Sideways glance duration for a critical alert, if calibrated (from 0.1 to 60 s)
    sideways_critical_s: 11.0
    # Horizontal glances shorter than this are excluded from the cumulative glance time (from 0 to 5 s)
    mirror_check_s: 1.0
    # Cumulative glance time within `glances_window_s` for a warning (from 0.1 to 60 s)
    glances_warning_s: 10.0
    # Length of the sliding window for the cumulative glance time (from 1 to 300 s)
    glances_window_s: 30.0
    # Time looking at the road, or awake, that clears an alert (from 0.1 to 30 s)
    recovery_s: 2.0
    # Time without a detected driver for a notice (from 0.1 to 600 s)
    unmonitored_notice_s: 2.0
    # Time without a detected driver for a warning (from 0.1 to 600 s)
    unmonitored_warning_s: 10.0
    # Time without a detected driver for a critical alert, if the vehicle is known to be moving (from 0.1 to 600 s)
    unmonitored_critical_s: 30.0
    # Speed below which distraction alerts are limited to a notice (from 0 to 30 m/s)
    slow_speed_mps: 5.5
    # Speed below which the vehicle is stationary (from 0 to 3 m/s)
    standstill_mps: 0.3
    # Age after which the speed is unknown and suppresses no alert (from 0.1 to 10 s)
    speed_timeout_s: 1.0
