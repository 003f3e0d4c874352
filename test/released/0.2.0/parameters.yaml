# Every setting at its default. The key matches the node in any namespace.
/**/driver_monitor:
  ros__parameters:
    # Configure and activate at start-up (true or false)
    autostart: true
    # The vehicle's speed; empty for none (text)
    speed_topic: ""
    # A file from `litefat export`; empty for the shipped model (text)
    model: ""
    # A file from `litefat train-eyes`; empty for the shipped one (text)
    eye_model: ""
    # The folder with the face networks; when set, nothing is ever downloaded (text)
    models_dir: ""
    # Run the face mesh only a few times a second while the head stays where it was (true or false)
    skip_unchanged: true
    # The clockwise turn that sets the image upright (one of 0, 90, 180, 270)
    rotation: 0
    # The camera gives a mirror image (true or false)
    mirrored: false
    # Where the driver's face can be: left, top, right, bottom, as fractions of the image as received (numbers from 0 to 1)
    driver_region: [0.0, 0.0, 1.0, 1.0]
    # The head's yaw from the camera when facing the road; NaN learns it (from -70 to 70 deg)
    forward_yaw_deg: .nan
    # The head's pitch from the camera when facing the road; NaN learns it (from -60 to 60 deg)
    forward_pitch_deg: .nan
    # No image for this long is `no_camera` (from 0.1 to 10 s)
    camera_timeout_s: 0.5
    # Byte-identical images for this long are a `fault` (from 1 to 60 s)
    frozen_s: 5.0
    # Eyes are closed below this openness (from 0.2 to 0.8)
    closed_openness: 0.6
    # A closure up to this long is a blink (from 0.1 to 1 s)
    blink_max_s: 0.5
    # Eyes that reopen for less do not restart a closure (from 0 to 1 s)
    reopen_s: 0.15
    # Closure for a warning; also a microsleep (from 0.1 to 10 s)
    eyes_closed_warning_s: 1.0
    # Closure for a critical alert (from 0.1 to 30 s)
    eyes_closed_critical_s: 3.0
    # Eyes closed, or a slump, for a critical alert (from 0.1 to 60 s)
    unresponsive_s: 6.0
    # Eyes hidden in a visible face for a notice (from 0.1 to 600 s)
    eyes_unseen_s: 10.0
    # PERCLOS for a notice (from 0.01 to 1)
    perclos_notice: 0.08
    # PERCLOS for a warning (from 0.01 to 1)
    perclos_warning: 0.15
    # Yawns within the window for a warning (a whole number from 1 to 100)
    yawn_warning_count: 3
    # The window in which yawns add up (from 10 to 3600 s)
    yawn_window_s: 300.0
    # How long after a yawn shut eyes are excused (from 0 to 5 s)
    yawn_grace_s: 1.5
    # The longest closure that a yawn excuses (from 0 to 15 s)
    yawn_defer_max_s: 6.0
    # How long a yawning or PERCLOS warning lasts (from 0.1 to 60 s)
    window_warning_s: 3.0
    # The least time before it is repeated (from 1 to 3600 s)
    window_repeat_s: 300.0
    # Talking gives a notice, besides raising `distraction` (true or false)
    talking_notice: false
    # Looking further down is looking away (from 5 to 60 deg)
    down_deg: 20.0
    # Looking down for a notice (from 0.1 to 60 s)
    down_notice_s: 2.0
    # Looking down for a warning (from 0.1 to 60 s)
    down_warning_s: 3.0
    # Looking down for a critical alert (from 0.1 to 60 s)
    down_critical_s: 6.0
    # Looking further sideways or up is looking away (from 10 to 80 deg)
    sideways_deg: 30.0
    # Looking sideways for a notice (from 0.1 to 60 s)
    sideways_notice_s: 3.0
    # Looking sideways for a warning (from 0.1 to 60 s)
    sideways_warning_s: 4.0
    # Looking sideways for a critical alert, if calibrated (from 0.1 to 60 s)
    sideways_critical_s: 11.0
    # Shorter level sideways glances do not add up (from 0 to 5 s)
    mirror_check_s: 1.0
    # Time away within the window for a warning (from 0.1 to 60 s)
    glances_warning_s: 10.0
    # The window in which glances add up (from 1 to 300 s)
    glances_window_s: 30.0
    # Time on the road, or awake, that clears an alert (from 0.1 to 30 s)
    recovery_s: 2.0
    # Driver unseen for a notice (from 0.1 to 600 s)
    unmonitored_notice_s: 2.0
    # Driver unseen for a warning (from 0.1 to 600 s)
    unmonitored_warning_s: 10.0
    # Driver unseen for a critical alert, if known to be moving (from 0.1 to 600 s)
    unmonitored_critical_s: 30.0
    # Below this speed, distraction stops at a notice (from 0 to 30 m/s)
    slow_speed_mps: 5.5
    # Below this speed, the vehicle stands (from 0 to 3 m/s)
    standstill_mps: 0.3
    # An older speed is unknown, and mutes nothing (from 0.1 to 10 s)
    speed_timeout_s: 1.0
