"""Users' files. Every value is read as text, and no error quotes one. docs/request.md describes the formats."""

from unlearn_audit.inputs.job import load_job, load_people
from unlearn_audit.inputs.request import load_terms
from unlearn_audit.inputs.starter import write_starter

__all__ = ["load_job", "load_people", "load_terms", "write_starter"]
