"""The papers' figures, by their own definitions. They are pure functions of traces, and decide nothing."""
