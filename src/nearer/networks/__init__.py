"""Features of pictures and texts from pretrained networks. It needs the extra `features`."""
