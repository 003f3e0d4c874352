"""`pip install .` gives the library and the `litefat` command, without ROS. See setup.cfg."""

from setuptools import setup

setup()
