"""A regular package, since spylls installs one named `tests` that would otherwise be imported in its place."""
