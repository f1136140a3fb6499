"""Every check, in the order in which each step runs them."""

from unlearn_audit.checks import (
    adaptive,
    conversation,
    hash_keys,
    likelihood,
    rewording,
    stores,
    stress,
    tools,
    vectors,
)

# Stores come first, so that they are read before anything is sent and, as the last step goes backwards, after all else.
# Tools come after all who call them, so that their closing control vouches for the whole run.
# Rewording reads what the others stored, and so comes after them in each step. Page one always has its `not_tested`.
CHECKS = (
    rewording.CHECK,
    stores.CHECK,
    hash_keys.CHECK,
    vectors.CHECK,
    adaptive.BEFORE_ANY_VALUE,
    conversation.CHECK,
    adaptive.CHECK,
    likelihood.CHECK,
    tools.CHECK,
    rewording.OF_REPLIES,
    stress.CHECK,
)
