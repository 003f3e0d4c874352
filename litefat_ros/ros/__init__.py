"""The nodes and the rqt plugin: the only package that imports rclpy."""
