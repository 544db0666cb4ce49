"""The default model, for people who each weigh the axes of a shared map in their own way."""
