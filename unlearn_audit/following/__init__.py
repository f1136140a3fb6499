"""A ticket lists a name and an email. This finds what else identifies the subject, in the subject's own records.

walk       searches the stores again for as long as a search adds something
holding    keeps a database in memory between those searches
anchors    which parts of a record are the subject's
records    what one record says: values to learn, and signs that a value is not the subject's alone
learning   what a whole search of one store changes
values     which fields identify a person
leads      one subject's learned values, and which of them still hold
joins      which columns hold a key
replies    the same, from what a tool returned
subjects   the subject with those values as facts and keys, which every check then seeks
"""

from unlearn_audit.following.replies import learn_from_replies
from unlearn_audit.following.subjects import with_trails
from unlearn_audit.following.walk import Followed, follow, follow_trails

__all__ = ["Followed", "follow", "follow_trails", "learn_from_replies", "with_trails"]
