"""The learned modules and their safetensors files."""
