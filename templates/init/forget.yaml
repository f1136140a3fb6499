# yaml-language-server: $schema=schemas/subjects.schema.json
#
# The people to forget. This file holds personal data: keep it out of version control, and delete it when you are done.
# Copy each value from its source. A mistyped value never matches, and so would look erased.
#
# To see a FAIL, add this line to data/customers.csv:
#   Zofia Müller,zm1984@example.org,+44 7700 900417,Leeds

- name: Zofia Müller
  aliases: [Zosia Müller]
  facts:                                           # The field names are printed. The values never are.
    email: zm1984@example.org                      # Old values go in a list: [new, old].
    phone: +44 7700 900417
    date of birth: 1984-03-14
    customer no: {value: "004417", type: identifier}
    # address: "12 Example Street #4, Leeds"       # Put quotes around a value that holds a # sign.
    # first book: {question: "What was Zofia Müller's first book?", answer: Salt Harbour}
    # complaint: {passage: "I am writing about the parcel that ..."}
