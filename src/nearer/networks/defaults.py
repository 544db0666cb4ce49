"""The default networks. Both are under the Apache 2.0 licence, and run on a laptop's processor."""

PICTURE_MODEL = "facebook/dinov2-small"
TEXT_MODEL = "sentence-transformers/all-mpnet-base-v2"
