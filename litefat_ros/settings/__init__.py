"""The setting declarations and the parameter file parser."""

from litefat_ros.settings.declarations import Settings

__all__ = ["Settings"]
