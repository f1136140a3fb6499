"""The transformers back end."""

from unlearn_audit.backends.engines.transformers.backend import TransformersBackend

from_spec = TransformersBackend
