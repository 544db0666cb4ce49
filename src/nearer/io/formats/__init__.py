"""One module for each format. Each turns a file or an object into sheets."""
