"""The back end for OpenAI-compatible servers."""

from unlearn_audit.backends.engines.openai.backend import OpenAIBackend

from_spec = OpenAIBackend
