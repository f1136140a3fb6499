"""Whatever answers probes: the bare model, our loop around it, or the user's own agent."""
