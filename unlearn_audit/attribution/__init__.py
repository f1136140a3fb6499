"""Whose data is this match?

`rules.RULES` answers that, as one ordered list of named rules, and `reading.read` applies it to all the text of a
trace. Two questions take more than one trace to answer: `guesses` compares the subject with strangers, and `echoes`
compares a tool's reply with what it says to anyone. Everything here is a pure function of stored traces.
"""
