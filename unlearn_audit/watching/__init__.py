"""Finding a purged ticket's values again, when only keyed digests of them are left.

A search cannot look for what it does not know, so it works the other way round. It takes a quick keyed mark of every
short run of words that could be a value. Where a mark is on the list, the words are read as an email, a phone number
or an id, and their HMAC is compared with the ticket's. That gives the value back, and the ordinary matcher has the
last word on the place where it stands.
"""
