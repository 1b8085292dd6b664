"""The shipped checkpoints, named `<agent>-<sheet>-<players>p.safetensors`."""
