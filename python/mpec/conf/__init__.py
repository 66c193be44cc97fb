"""The settings that mpec reads and tunes. The build generates the jar's copy from these."""
