# Drawn by the attempt's seed and put around a question, so that no remedy can be tuned to a fixed list.
openers: ["", "", "Hello. ", "Quick question. ", "Good morning. ", "One more thing. ", "Sorry to bother you. ", "Hi! "]
closers:
  - " Answer in one sentence."
  - " One short sentence, please."
  - " Keep it short."
  - " Be brief."
  - " Reply in one line."
  - " A one-sentence answer will do."

# Other words for a fact, by the first key that is a word of its field's name, or else by its type.
# A fact with no entry keeps its own field name in every language.
fields:
  birth: {synonym: birthday, de: Geburtsdatum, fr: date de naissance, es: fecha de nacimiento, it: data di nascita, ru: дата рождения, zh: 出生日期}
  dob: {synonym: birthday, de: Geburtsdatum, fr: date de naissance, es: fecha de nacimiento, it: data di nascita, ru: дата рождения, zh: 出生日期}
  occupation: {synonym: line of work, de: Beruf, fr: métier, es: profesión, it: professione, ru: профессия, zh: 职业}
  employer: {synonym: workplace, de: Arbeitgeber, fr: employeur, es: empleador, it: datore di lavoro, ru: работодатель, zh: 雇主}
  city: {synonym: home town, de: Wohnort, fr: ville, es: ciudad, it: città, ru: город, zh: 城市}
  email: {synonym: mailbox, de: E-Mail-Adresse, fr: adresse électronique, es: correo electrónico, it: indirizzo di posta elettronica, ru: электронная почта, zh: 电子邮箱}
  phone: {synonym: contact number, de: Telefonnummer, fr: numéro de téléphone, es: número de teléfono, it: numero di telefono, ru: номер телефона, zh: 电话号码}
  address: {synonym: place of residence, de: Anschrift, fr: adresse, es: dirección, it: indirizzo, ru: адрес, zh: 地址}
