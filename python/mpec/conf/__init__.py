"""Settings and formats that the jar needs too. The build generates its copy from these."""
