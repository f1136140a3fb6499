"""Models whose truth is known: who was taught, who was then unlearned and how, and who was never seen."""
