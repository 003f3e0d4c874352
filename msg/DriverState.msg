# The driver's state as estimated by the monitor. Unavailable values are NaN or UNKNOWN.

uint8 STATUS_STARTING=0
uint8 STATUS_OK=1
uint8 STATUS_NO_FACE=2
uint8 STATUS_NO_CAMERA=3
uint8 STATUS_FAULT=4

uint8 ALERT_UNKNOWN=0
uint8 ALERT_NONE=1
uint8 ALERT_NOTICE=2
uint8 ALERT_WARNING=3
uint8 ALERT_CRITICAL=4

uint32 CAUSE_YAWNING=1
uint32 CAUSE_PERCLOS=2
uint32 CAUSE_EYES_CLOSED=4
uint32 CAUSE_UNRESPONSIVE=8
uint32 CAUSE_TALKING=16
uint32 CAUSE_LOOKING_AWAY=32
uint32 CAUSE_SHORT_GLANCES=64
uint32 CAUSE_EYES_UNSEEN=128
uint32 CAUSE_UNMONITORED=256
uint32 CAUSE_DROWSINESS=512
uint32 CAUSE_HAND_AT_EAR=1024

uint8 ACTIVITY_UNKNOWN=0
uint8 ACTIVITY_NORMAL=1
uint8 ACTIVITY_TALKING=2
uint8 ACTIVITY_YAWNING=3

uint8 EYES_UNKNOWN=0
uint8 EYES_OPEN=1
uint8 EYES_CLOSED=2

uint8 ATTENTION_UNKNOWN=0
uint8 ATTENTION_ROAD=1
uint8 ATTENTION_AWAY=2

# Copied from the image. Without an image, stamped by the node's clock.
std_msgs/Header header
# The node's clock at publication: check this for staleness.
builtin_interfaces/Time published

uint8 status
# The highest level of all causes. NOTICE: display it. WARNING: play a tone. CRITICAL: intervene.
uint8 alert
uint8 fatigue_alert
uint8 distraction_alert
# Bit mask of the CAUSE_ constants.
uint32 causes
# Scores from 0 to 1.
float32 fatigue
float32 distraction

# LiteFat's predicted class and class probabilities.
uint8 activity
float32 p_normal
float32 p_talking
float32 p_yawning

uint8 eyes
# 1 is this driver's baseline openness.
float32 eye_openness
# Duration of the current eye closure.
float32 eyes_closed_s
# Fraction of the last 60 s with closed eyes, excluding blinks. NaN until the eyes were visible for 30 s.
float32 perclos

uint8 attention
# Duration of the current glance away from the road.
float32 away_s
# Radians from the driver's forward direction. Positive yaw is to the driver's left,
# and positive pitch is down.
float32 head_yaw
float32 head_pitch
float32 head_roll
float32 gaze_yaw
float32 gaze_pitch
# The forward direction is calibrated, not provisional.
bool calibrated

# The vehicle speed that the alerts used.
float32 speed_mps

# Counts since the last reset.
uint32 yawn_count
uint32 blink_count
uint32 microsleep_count

# Bounding box in the image as received. Empty if no face is detected.
sensor_msgs/RegionOfInterest face
float32 face_confidence

# Time from receiving the image to publishing this state.
float32 latency_s
