"""Face detection, landmarks, head pose and the estimation of the image rotation."""
