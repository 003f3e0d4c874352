import re

from support.scenes import ROOT, make_drowsy_frames


def test_documented_examples_report_the_eye_closure(capsys):
    page = (ROOT / "docs" / "python-api.md").read_text()
    outputs = []
    for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(code, {"frames": make_drowsy_frames()})
        outputs.append(capsys.readouterr().out)
    states, events = outputs
    assert "'alert': 'warning'" in states and states.endswith("False\n")
    assert "started: eyes_closed" in events and re.search(r"^eyes_closed .* warning$", events, re.MULTILINE)
