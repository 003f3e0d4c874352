"""Camera requirements and their remediations. `benchmarks/limits.py` measures accuracy around each limit."""

from typing import NamedTuple

from litefat_ros.camera_check.image_quality import ImageQuality
from litefat_ros.perception import thresholds

MIN_FACE_WIDTH_PX = 40
MIN_BRIGHTNESS = 15
MAX_ANGLE_DEG = 55
MIN_BORDER_MARGIN = 0.3  # head widths: about the distance from the mouth to the chin
MIN_VISIBLE_FRACTION = 0.5  # of the frames, for the eyes and for the mouth
MIN_FPS = 9  # at a lower rate, a blink can fall between two frames


class CheckResult(NamedTuple):
    """The result of checking one requirement."""

    subject: str
    measured_text: str
    remediation: str = ""  # empty on a pass; has no measured value, so that the node logs it only once
    is_failure: bool = False  # if false, a remediation is advisory

    @classmethod
    def from_condition(
        cls, subject: str, measured_text: str, is_passed: bool, remediation: str
    ) -> "CheckResult":
        if is_passed:
            return cls(subject, measured_text)
        return cls(subject, measured_text, remediation, is_failure=True)


def check_frame_rate(fps: float) -> CheckResult:
    remediation = f"the frame rate is below {MIN_FPS} fps, too low to detect a blink: raise it to 15 or more"
    return CheckResult.from_condition("frame rate", f"{fps:.1f} fps", fps >= MIN_FPS, remediation)


def check_image_quality(quality: ImageQuality) -> list[CheckResult]:
    return [
        CheckResult.from_condition(
            "face width",
            f"{quality.face_width_px:.0f} pixels",
            quality.face_width_px >= MIN_FACE_WIDTH_PX,
            f"the face is under {MIN_FACE_WIDTH_PX} pixels wide: "
            "raise the resolution, or move the camera closer",
        ),
        CheckResult.from_condition(
            "framing",
            f"eyes and mouth {quality.border_margin:.2f} face widths from the border",
            quality.border_margin >= MIN_BORDER_MARGIN,
            "the image border cuts off the face: aim the camera at its centre, or use a wider lens",
        ),
        CheckResult.from_condition(
            "focus",
            f"sharpness {quality.sharpness:.2f}",
            quality.sharpness >= thresholds.MIN_EYE_SHARPNESS,
            "the eyes are blurred: clean the lens, and focus it on the driver",
        ),
        _check_exposure(quality),
        CheckResult.from_condition(
            "angle",
            f"{quality.angle_deg:.0f} degrees from the line of sight",
            quality.angle_deg <= MAX_ANGLE_DEG,
            f"the camera is over {MAX_ANGLE_DEG} degrees from the line of sight: move it towards the wheel",
        ),
        CheckResult.from_condition(
            "eyes",
            f"classified in {quality.eyes_known_fraction:.0%} of the frames",
            quality.eyes_known_fraction >= MIN_VISIBLE_FRACTION,
            "the eye state is unknown: look for sunglasses, glare on lenses, or an occlusion",
        ),
        CheckResult(
            "mouth",
            f"visible in {quality.mouth_visible_fraction:.0%} of the frames",
            "the mouth is not visible, so yawns are not detected: look for a mask or another occlusion"
            if quality.mouth_visible_fraction < MIN_VISIBLE_FRACTION
            else "",
        ),
    ]


def _check_exposure(quality: ImageQuality) -> CheckResult:
    measured_text = f"brightness {quality.brightness:.0f} of 255, {quality.saturated_fraction:.0%} saturated"
    if quality.brightness < MIN_BRIGHTNESS:
        remediation = "the face is too dark: add infrared light or exposure"
        return CheckResult("exposure", measured_text, remediation, is_failure=True)
    return CheckResult.from_condition(
        "exposure",
        measured_text,
        quality.saturated_fraction <= thresholds.MAX_SATURATED_FRACTION,
        "the face is overexposed: lower the exposure or the light",
    )
