"""What nearer writes: tables, model files and folders of results."""
