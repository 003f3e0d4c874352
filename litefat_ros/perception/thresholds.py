"""The hand-set constants of perception, each with its unit, its meaning and its source."""

import math

# When the landmarker runs
LANDMARKER_PERIOD_S = 0.2  # s: between landmarker runs on the driver's face [chosen]
IDLE_PERIOD_FACTOR = 1.5  # ratio: multiplies that period while the driver is idle [chosen]
MIN_IDLE_NORMAL_PROBABILITY = 0.9  # probability: of the normal activity, for an idle driver [chosen]
PERIOD_TOLERANCE_S = 0.035  # s: frame times are not exact multiples of a period [chosen]
MIN_EYE_OFFSET = 0.04  # inter-ocular distances: above it the eye ROIs are shifted by the offset [chosen]
MAX_EYE_OFFSET = 0.08  # inter-ocular distances: above it the eye network runs again [chosen]
MAX_EYE_DRIFT = 0.2  # inter-ocular distances: a larger total offset indicates a head rotation [chosen]

# Face search
MIN_TILE_SIDE_PX = 540  # px: the detector finds faces down to about a sixth of a tile [chosen]
SMALL_IMAGE_TILE_FRACTION = 0.6  # of the image's long side: the tile side, if that is smaller [chosen]
TILE_OVERLAP = 0.25  # of a tile's side: shared with the next tile [chosen]
TILE_FACE_WIDTHS = 5.0  # face widths: a face is reliably detected in a tile up to this side [chosen]
SEARCH_PERIOD_S = 0.175  # s: between pairs of tiles while the driver's face is not tracked [chosen]
SCAN_CYCLE_S = 5.0  # s: in which the driver's row of the image is scanned for other faces [chosen]
SCAN_PERIOD_S = 2.0  # s: the minimum between scanned tiles after SELECTION_WINDOW_S [chosen]
MAX_CONFIRMATION_COUNT = 2  # detections per tile: on which the landmarker runs [chosen]
MIN_TRACKING_LOGIT = -3.0  # landmarker logit: a tracked face is kept above it [chosen]
MAX_ROI_SHIFT = 0.2  # face widths: after a larger shift the landmarker runs again, centred [chosen]
MIN_PROFILE_NOSE_OFFSET = 0.5  # face widths: from the midpoint of the ears, for a profile [chosen]
PROFILE_YAW = math.radians(70)  # rad: reported for a profile, on which the landmarker fails [chosen]

# Face tracks
SAME_FACE_DISTANCE = 0.6  # face widths: two closer ROIs contain the same face [chosen]
MAX_SEATED_DISTANCE = 0.8  # face widths: from the baseline, for a face that is not leaning [chosen]
MAX_DRIVER_DISTANCE = 1.6  # face widths: from the baseline, for a face that may be the driver's [chosen]
MIN_SIZE_RATIO = 0.55  # of the baseline size, or its inverse: for a face that may match [chosen]
SEATED_TIME_CONSTANT_S = 20.0  # s: of the baseline while the face is not leaning [chosen]
LEANING_TIME_CONSTANT_S = 120.0  # s: of the baseline while it is [chosen]
MIN_TURNED_YAW = math.radians(20)  # rad: from the baseline yaw, for a head that is turned away [chosen]
REACQUISITION_LOGIT_FRACTION = 0.5  # of the baseline logit: needed by a face lost while turned [chosen]
MAX_TRACK_STEP_S = 0.5  # s: the rest of a longer step is time in which the face was not observed [chosen]

# Liveness
EVIDENCE_TIME_CONSTANT_S = 0.7  # s: of the filtered landmarker logit and closed probability [chosen]
MAX_FALSE_POSITIVE_LOGIT = 2.5  # filtered logit: below it a tentative track is not a face [chosen]
MAX_OPEN_PROBABILITY = 0.2  # closed probability: below it the eyes are clearly open [chosen]
MIN_BLINK_PROBABILITY = 0.8  # closed probability: above it the eyes are clearly closed [chosen]
MIN_ASLEEP_PROBABILITY = 0.5  # filtered closed probability: above it a track is asleep [chosen]
MOTION_WINDOW_S = 1.0  # s: signals are averaged over it, so that noise is not motion [chosen]
MIN_HEAD_ROTATION = math.radians(3)  # rad: of yaw or pitch, which counts as motion [chosen]
MIN_MOUTH_RATIO_CHANGE = 0.1  # mouth aspect ratio: a change that counts as motion [chosen]
LIVENESS_TIMEOUT_S = 60.0  # s: without a blink or motion, until the image is a fault [chosen]

# Driver selection
STATIC_TIMEOUT_S = 5.0  # s: until a smaller live face replaces a face that was never live [chosen]
SELECTION_WINDOW_S = 60.0  # s: after a selection, in which a larger live face replaces the driver [chosen]
MIN_LARGER_RATIO = 1.05  # of the driver's size: for a face that counts as larger [chosen]
MIN_SIMILAR_RATIO = 0.8  # of the driver's size: for a live face that makes the selection ambiguous [chosen]
CANDIDATE_PERIOD_S = 0.095  # s: the minimum between measurements of another face; under a blink [chosen]
CANDIDATE_LANDMARKER_FACTOR = 10  # measurements of another face: per landmarker run [chosen]
CANDIDATE_MOTION_FACTOR = 2.0  # ratio: of the motion thresholds for another face to the driver's [chosen]
MIN_CANDIDATE_MOTION_LOGIT = 12.0  # landmarker logit: up to 10, landmarks drift on a steering wheel [chosen]
STALE_TRACK_S = 10.0  # s: after which a track's last size, logit and yaw are outdated [chosen]
OTHER_FACE_TIMEOUT_S = 60.0  # s: of driver tracking, until an undetected other face is dropped [chosen]

# Image rotation
MAX_INVERTED_LOGIT = 20.0  # landmarker logit: the upper bound for an inverted face [chosen]
MAX_SIDEWAYS_LOGIT = 12.0  # landmarker logit: the upper bound for a sideways face [chosen]
DETECTOR_WEIGHT = 10.0  # ratio: of the range of the landmarker's logit to that of the detector's [chosen]
MIN_SCORE_MARGIN = 7.0  # upright score: by which a rotated face must exceed the unrotated one [chosen]
MIN_SIDEWAYS_ANGLE = math.radians(62)  # rad: the roll from which a face is not upright [chosen]
MAX_VOTE_COUNT = 3  # votes: the net count at which the rotation is certain [chosen]
CERTAIN_VOTE_PERIOD_S = 15.0  # s: between votes once the image is known to be upright [chosen]

# Face detector and landmarker
MIN_DETECTION_LOGIT = -1.2  # logit: negative, as for many masked faces in infrared [chosen]
MIN_MERGE_IOU = 0.3  # intersection over union: above it two detections are one face [chosen]
CONFIRMED_FACE_LOGIT = 5.0  # landmarker logit: above a headrest's, below most masked faces' [chosen]

# Preprocessing for the face networks
NOISE_BLOCK_SIDE_PX = 32  # px: of the block in which noise and dots are measured [chosen]
MIN_NEAREST_STEP_PX = 2.5  # px: from this sampling step, linear interpolation gains nothing [chosen]
MIN_NOISE_RATIO = 0.03  # noise deviation over brightness: from it a patch is denoised [chosen]
BLUR_SIGMA_FACTOR = 4.5  # px: the denoising sigma over the square root of the noise ratio [chosen]
TARGET_BRIGHTNESS = 75  # grey levels: a darker denoised patch is amplified to it [chosen]
MAX_GAIN = 5.0  # ratio: the limit of that amplification [chosen]
MIN_DOT_CONTRAST = 22  # grey levels: of a projector dot above the local median [chosen]
MIN_DOT_FRACTION = 0.025  # of the block's pixels: in dots, for a projector pattern [chosen]
PRECHECK_FACTOR = 0.7  # ratio: scales those two in a test that skips the slow median filter [chosen]
MIN_BRIGHT_TO_DARK_RATIO = 6  # ratio: of bright to dark outliers, which noise balances [chosen]

# Eyes
MIN_VISIBILITY = 0.85  # probability: that an eye is not occluded, for it to be classified [chosen]
MIN_SUFFICIENT_WEIGHT = 0.3  # eye weight: from it the farther eye is sufficient alone [chosen]
BORDER_MARGIN = 0.12  # inter-ocular distances: an eye nearer the border may be outside it [chosen]
MIN_EYE_SHARPNESS = 0.115  # line contrast over total contrast: below it an eye is blurred [sweep]
MIN_SATURATED_LEVEL = 230  # grey level: below the white of limited-range video, 235 [chosen]
MAX_SATURATED_FRACTION = 0.7  # of an eye patch: closed eyes read as open from about 0.9 [sweep]

# Mouth occlusion
OCCLUSION_TIME_CONSTANT_S = 0.15  # s: of the filtered occlusion logit [chosen]
OCCLUSION_ON_LOGIT = 0.5  # filtered logit: above it the mouth becomes occluded [chosen]
OCCLUSION_OFF_LOGIT = -1.0  # filtered logit: above it the mouth stays occluded [chosen]

# Activity
GRID_TOLERANCE_S = 0.002  # s: so that rounding does not make a frame miss its grid point [chosen]
NO_FACE_TIMEOUT_S = 1.5  # s: without a face, until the clip buffer is cleared [chosen]
ACTIVITY_TIME_CONSTANT_S = 0.35  # s: of the filtered class probabilities [chosen]
TALKING_ON_PROBABILITY = 0.7  # filtered probability: above it talking starts [chosen]
TALKING_OFF_PROBABILITY = 0.3  # filtered probability: above it talking continues [chosen]
YAWNING_ON_PROBABILITY = 0.55  # filtered probability: above it yawning starts [chosen]
YAWNING_OFF_PROBABILITY = 0.2  # filtered probability: above it yawning continues [chosen]

# When the hand networks run
HAND_SEARCH_FRAME_COUNT = 80  # frames: per search step, which keeps its CPU in the budget [measured]
MIN_HAND_SEARCH_PERIOD_S = 1.5  # s: between search steps, in the first cycle and at high rates [chosen]
MAX_HAND_SEARCH_PERIOD_S = 4.0  # s: the same at low frame rates, to find a call within 15 s [chosen]
HAND_TRACKING_PERIOD_S = 0.5  # s: between steps while a hand is tracked [chosen]
HAND_TRACK_TIMEOUT_S = 2.5  # s: without a confident detection, until the slow search resumes [chosen]
MAX_HAND_DEFERRAL_S = 0.25  # s: a due step waits this long for a frame without the landmarker [chosen]

# A hand at the ear. Positions are from the face's centre; y is down.
MIN_PALM_LOGIT = -1.1  # logit: a probability of 0.25, for a candidate [chosen]
MIN_CANDIDATE_PROBABILITY = 0.1  # hand probability: in an ear ROI, for a candidate [sweep]
MIN_HAND_PROBABILITY = 0.5  # hand probability: for a positive sample of a tracked hand [chosen]
CONFIDENT_HAND_PROBABILITY = 0.8  # hand probability: hair, ears and headrests reach 0.77 [measured]
MAX_HAND_ATTEMPT_COUNT = 3  # frames: in which a candidate between those two must become confident [chosen]
MIN_EAR_CHANGE_RATIO = 1.5  # of the mean change beside an ear: above it that ear is searched next [chosen]
EAR_CHANGE_OFFSET = 2.0  # grey levels: added to that mean, so that noise is not a change [chosen]
EAR_CHANGE_TIME_CONSTANT_S = 20.0  # s: of that mean [chosen]
PALM_TILE_SIDE = 2.9  # face widths: of the palm detector's input [sweep]
PALM_TILE_Y = 0.25  # face widths: of its centre [chosen]
EAR_ROI_SIDE = 1.4  # face widths: of the typical ROI of a hand at the ear [sweep]
EAR_ROI_CENTRE = 0.55, 0.3  # face widths: its x and y [measured]
MIN_HAND_X = 0.3  # face widths: to either side, of the centre of a hand's ROI [chosen]
MAX_HAND_X = 1.1  # face widths: its upper limit [chosen]
MIN_HAND_Y = -0.15  # face widths: of that centre; a higher hand is at the temple or the hair [chosen]
MAX_HAND_Y = 0.8  # face widths: its upper limit [chosen]
MIN_HAND_ROI_SIDE = 0.45  # face widths: a fit to only the fingers around a phone gives 0.5 [measured]
MAX_HAND_ROI_SIDE = 2.4  # face widths: a larger hand is near the camera, as on the wheel [chosen]
HAND_ROI_SCALE = 1.9  # ratio: of the next ROI to the palm; at 2, a hand around a phone drifts [chosen]
EAR_X = 0.45  # face widths: to either side, of an ear [chosen]
MAX_EAR_DISTANCE = 0.35  # face widths: from the ear to the nearest landmark of the hand [chosen]
