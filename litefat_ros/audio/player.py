"""Plays tones through ALSA's `aplay`, which also reaches PulseAudio and PipeWire."""

import math
import subprocess
import time
from contextlib import suppress
from functools import cache

from litefat_ros.audio.tones import RATE_HZ, SILENCE, Tone

PROBE_PERIOD_S = 5.0  # between device probes while no tone is playing
PLAYBACK_TIMEOUT_S = 2.0  # a process that runs this much longer than its tone has hung

_get_samples = cache(Tone.generate_samples)


class AudioPlayer:
    """Starts one process per repetition of a tone. A repetition fits in a pipe buffer, so no call blocks."""

    def __init__(self, device: str) -> None:
        self._device = device
        self._process: subprocess.Popen[bytes] | None = None
        self._tone, self._start_time_s = SILENCE, -math.inf
        self.error_message = ""  # why playback fails

    def play_tone(self, tone: Tone | None) -> None:
        """Call it periodically. If `tone` is None, probe the device every `PROBE_PERIOD_S`."""
        tone, played_s = tone or SILENCE, time.monotonic() - self._start_time_s
        self._poll_process(played_s)
        period_s = PROBE_PERIOD_S if tone is SILENCE else tone.duration_s
        if tone is not self._tone or (not self._process and played_s >= period_s):
            self.close()
            self._start_process(tone)

    def close(self) -> None:
        if self._process:
            with self._process:
                self._process.kill()
            self._process = None

    def _start_process(self, tone: Tone) -> None:
        self._tone, self._start_time_s = tone, time.monotonic()
        command = ["aplay", "--quiet", f"--device={self._device}", "--buffer-time=100000"]
        command += ["--file-type=raw", "--format=S16_LE", f"--rate={RATE_HZ}"]
        try:
            self._process = subprocess.Popen(
                command, bufsize=0, stdin=subprocess.PIPE, stderr=subprocess.PIPE
            )
        except OSError as error:
            self.error_message = f"aplay cannot be run ({error.strerror}): install alsa-utils"
            return
        assert self._process.stdin
        with suppress(BrokenPipeError), self._process.stdin as pipe:  # the exit status reports the error
            pipe.write(_get_samples(tone))

    def _poll_process(self, played_s: float) -> None:
        if not (process := self._process):
            return
        if process.poll() is not None:
            assert process.stderr
            reason = process.stderr.read().decode(errors="replace").strip().rpartition(": ")[2]
            self.error_message = (
                f"the audio device {self._device} cannot play: {reason}" if process.returncode else ""
            )
            self.close()
        elif played_s > self._tone.duration_s + PLAYBACK_TIMEOUT_S:
            self.error_message = f"the audio device {self._device} does not respond"
            self.close()
