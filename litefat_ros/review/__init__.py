"""`litefat review`: a local web application in which alerts are confirmed or rejected."""
