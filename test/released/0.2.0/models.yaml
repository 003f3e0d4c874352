model: model.litefat
eye_model: model.eyes
