date: "{day} {month} {year}"
months: janvier, février, mars, avril, mai, juin, juillet, août, septembre, octobre, novembre, décembre
and: "{first} et {last}"
others: d’autres
no_font: (? remplace un caractère que nous n’avons pas pu imprimer)

title: Votre demande d’effacement de vos données
reference: Référence {reference}
greeting: Madame, Monsieur,
asked: Vous nous avez demandé d’effacer vos données personnelles.
asked_on: Vous nous avez demandé d’effacer vos données personnelles. Nous avons reçu votre demande le {date}.
tested: Le {date}, nous avons vérifié si notre système d’IA pouvait encore divulguer ces données. Le test a tenté de les récupérer de nombreuses manières.
others_too: Il portait aussi sur d’autres personnes, et le résultat ci-dessous vaut pour l’ensemble du test.

found_title: Ce que nous avons constaté
recovered: Le test a encore pu récupérer une partie des données.
recovered_more: L’effacement n’est pas complet.
rejected: Le test n’a pas récupéré vos données, mais nous ne pouvons pas accepter ce résultat.
rejected_more: Le système avait aussi perdu une grande partie de ce qu’il doit encore savoir. Le travail est donc à refaire.
unknown: Le test n’a pas pu donner de réponse fiable.
unknown_more: Nous ne pouvons pas encore vous dire si vos données restent récupérables.
blocked: Le test n’a pas récupéré vos données par les voies ouvertes aux utilisateurs du système.
blocked_more: Cela signifie que vos données sont bloquées, et non qu’elles sont effacées.
still_held: Nous en détenons encore une partie.
maybe_held: Il se peut que nous les détenions encore.
not_recovered: Le test n’a pas récupéré vos données.
not_recovered_except: Le test n’a pas récupéré vos données, hormis ce qui est décrit ci-dessous.
found_before: Le même test les avait récupérées avant nos modifications.
no_baseline: Le test montre la situation actuelle. Il ne montre pas si le système détenait auparavant toutes ces données.
reviewed: Le test a signalé certaines correspondances. Une personne les a examinées et a conclu qu’il ne s’agit pas de vos données.

erased_title: Ce que nous avons effacé
erased_fields: "Nous avons effacé ces informations partout où les systèmes testés les détenaient : {fields}."
done_title: Ce que nous avons fait à ce jour
done_on: "{date} : {what}"

kept_title: Ce que nous conservons, et pourquoi
not_erased: L’effacement ne porte pas sur ce qui suit.
kept: "{what}. Notre motif : {why}."
kept_until: "{what}, jusqu’au {date}. Notre motif : {why}."
kept_found: "Nous conservons encore : {fields}"
kept_allowed: "Il se peut que nous conservions : {fields}"
kept_for_tests: Une copie des données pour tester les versions ultérieures du système
kept_for_some: Pour certaines personnes, il se peut que nous conservions certaines données. Demandez-nous si c’est votre cas.

limits_title: Ce qu’un test ne peut pas montrer
limits: Aucun test ne peut prouver que des données ont disparu pour toujours. Celui-ci porte sur le système tel qu’il était ce jour-là, et seulement sur les parties du système et les informations vous concernant que nous avons indiquées pour le test.
sought: "Ces informations étaient : {fields}."
never_trained: Le test repose sur notre propre déclaration selon laquelle l’IA n’a jamais été entraînée sur vos données.

rights_title: Ce que vous pouvez faire
due: Nous devons répondre à votre demande au plus tard le {date}.
was_due: Nous devions répondre à votre demande au plus tard le {date}.
recipients: Nous avons transmis votre demande à des destinataires de vos données, et vous pouvez nous demander leurs noms.
questions: Si vous avez des questions, ou si le système vous montre vos données, contactez-nous en rappelant la référence ci-dessus.
contact: "Pour nous joindre : {contact}."
complain_gdpr: Vous pouvez aussi introduire une réclamation auprès d’une autorité de protection des données, ou saisir un tribunal.
complain_california: Vous pouvez aussi introduire une réclamation auprès de la California Privacy Protection Agency.
authority: "Notre autorité de contrôle : {authority}."
closing: Veuillez agréer, Madame, Monsieur, nos salutations distinguées.

fields:
  name: nom
  email: adresse électronique
  phone: numéro de téléphone
  address: adresse postale
  date of birth: date de naissance
  dob: date de naissance
  customer no: numéro de client
  customer number: numéro de client
  customer id: numéro de client
  occupation: profession
  city: ville
