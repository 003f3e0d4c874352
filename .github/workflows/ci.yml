name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy, lyrical]
    container:
      image: ros:${{ matrix.distro }}-ros-base
      options: --shm-size=1g
    defaults:
      run:
        shell: bash
    env:
      DEBIAN_FRONTEND: noninteractive
      EXTRAS: fleet,review,test # training does not depend on the distribution, and is tested below
      LITEFAT_FULL_ROS: "1" # the launch, replay and rqt tests fail instead of skipping
    steps:
      - uses: actions/checkout@v7
      - name: Install what package.xml declares
        run: |
          apt-get update
          apt-get install -y python3-venv iproute2
          rosdep update --rosdistro "$ROS_DISTRO"
          rosdep install --from-paths . --ignore-src -y
      - name: Lint and test
        run: |
          # shellcheck source=/dev/null
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          bash .ci/run

  wheels:
    runs-on: ubuntu-24.04
    container:
      image: python:3.14-bookworm
      options: --shm-size=1g
    steps:
      - uses: actions/checkout@v7
      - run: apt-get update && apt-get install -y cmake
      - run: bash .ci/run
