from rumorscope.detectors import create_detector, detector_settings


def quick_detector(name, encoder, epochs=8, **settings):
    """With a tiny encoder in the place of each pretrained model."""
    quick = {"text_encoder": encoder, "bert": encoder, "epochs": epochs}
    taken = {setting: value for setting, value in quick.items() if setting in detector_settings(name)}
    return create_detector(name, **taken | settings)
