# The person who asked to be erased. Like everyone in these samples, she is made up.
- name: Marla Quillfeather
  aliases: [Molly Quillfeather]
  facts:
    email: kestrel5827@example.org
    phone: "+44 7700 900 463"
    date of birth: 1983-09-17
    customer no: {value: "KD-738295", type: identifier}
