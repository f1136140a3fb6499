"""Every check, in the order in which each step runs them."""

from unlearn_audit.checks import conversation, hash_keys, likelihood, stores, stress, tools, vectors

# Stores come first, so that they are read before anything is sent and, as the last step goes backwards, after all else.
# Tools come after all who call them, so that their closing control vouches for the whole run.
CHECKS = (stores.CHECK, hash_keys.CHECK, vectors.CHECK, conversation.CHECK, likelihood.CHECK, tools.CHECK, stress.CHECK)
