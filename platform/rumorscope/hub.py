"""Whether pretrained models can be downloaded."""

from pathlib import Path


def is_out_of_reach(name: str) -> bool:
    """Asks the hub once. Left to itself, its client retries each of a model's files for over 20 seconds."""
    from huggingface_hub import errors, get_hf_file_metadata, hf_hub_url

    if Path(name).expanduser().is_dir():
        return True
    try:
        get_hf_file_metadata(hf_hub_url(name, "config.json"))
    except Exception as error:
        return not isinstance(error, errors.HfHubHTTPError)  # a refusal is for the loader to explain
    return False
