"""What any layer may need from the machine: threads, memory, compiling, progress and checks."""
