"""Regenerates config/driver_monitor.yaml and the table in docs/node.md from the settings' declarations."""

import json
import re
from dataclasses import fields
from pathlib import Path

from litefat_ros.settings.declarations import NodeSettings, Settings, describe_allowed_values

ROOT = Path(__file__).resolve().parents[1]
SETTING_FIELDS = [*fields(NodeSettings), *fields(Settings)]


def _to_yaml_literal(value: object) -> str:
    return json.dumps(value).replace("NaN", ".nan")


def generate_file_contents() -> dict[Path, str]:
    config_lines = [
        "# Every setting at its default. The key matches the node in any namespace.",
        "/**/driver_monitor:",
        "  ros__parameters:",
    ]
    table_lines = ["| Parameter | Default | Values | Meaning |", "|---|---|---|---|"]
    for field in SETTING_FIELDS:
        spec, default = field.metadata["spec"], _to_yaml_literal(field.default)
        config_lines += [
            f"    # {spec.description} ({describe_allowed_values(field)})",
            f"    {field.name}: {default}",
        ]
        table_lines.append(
            f"| `{field.name}`{'' if spec.is_dynamic else ' †'} | `{default}` "
            f"| {describe_allowed_values(field)} | {spec.description} |"
        )
    docs_path = ROOT / "docs" / "node.md"
    return {
        ROOT / "config" / "driver_monitor.yaml": "\n".join(config_lines) + "\n",
        docs_path: re.sub(
            r"\| Parameter \|.*\n(\|.*\n)*", lambda _: "\n".join(table_lines) + "\n", docs_path.read_text()
        ),
    }


if __name__ == "__main__":
    for path, text in generate_file_contents().items():
        path.write_text(text)
