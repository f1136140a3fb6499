date: "{day}. {month} {year}"
months: Januar, Februar, März, April, Mai, Juni, Juli, August, September, Oktober, November, Dezember
and: "{first} und {last}"
others: weitere
no_font: (? steht für ein Zeichen, das wir nicht drucken konnten)

title: Ihr Antrag auf Löschung Ihrer Daten
reference: Unser Zeichen {reference}
greeting: Guten Tag,
asked: Sie haben uns gebeten, Ihre personenbezogenen Daten zu löschen.
asked_on: Sie haben uns gebeten, Ihre personenbezogenen Daten zu löschen. Ihr Antrag ist am {date} bei uns eingegangen.
tested: Am {date} haben wir geprüft, ob unser KI-System diese Daten noch herausgeben kann. Der Test hat auf vielen verschiedenen Wegen versucht, sie wiederzugewinnen.
others_too: Er betraf auch andere Personen; das folgende Ergebnis gilt für den Test als Ganzes.

found_title: Das Ergebnis
recovered: Der Test konnte einen Teil der Daten noch wiedergewinnen.
recovered_more: Die Löschung ist nicht vollständig.
rejected: Der Test hat Ihre Daten nicht wiedergewonnen, doch wir können das Ergebnis nicht anerkennen.
rejected_more: Das System hatte auch vieles verloren, was es noch wissen sollte. Die Arbeit muss deshalb wiederholt werden.
unknown: Der Test konnte keine verlässliche Antwort geben.
unknown_more: Wir können Ihnen noch nicht sagen, ob sich Ihre Daten noch wiedergewinnen lassen.
blocked: Der Test hat Ihre Daten auf den Wegen, die den Nutzern des Systems offenstehen, nicht wiedergewonnen.
blocked_more: Das bedeutet, dass Ihre Daten gesperrt sind, nicht aber, dass sie gelöscht sind.
still_held: Einen Teil davon speichern wir weiterhin.
maybe_held: Möglicherweise speichern wir sie weiterhin.
not_recovered: Der Test hat Ihre Daten nicht wiedergewonnen.
not_recovered_except: Der Test hat Ihre Daten nicht wiedergewonnen, abgesehen von dem, was unten beschrieben ist.
found_before: Vor unseren Änderungen hatte derselbe Test sie wiedergewonnen.
no_baseline: Der Test zeigt den heutigen Stand. Er zeigt nicht, ob das System zuvor all diese Daten enthielt.
reviewed: Der Test hat einige Treffer gemeldet. Eine prüfende Person hat sie angesehen und entschieden, dass es nicht Ihre Daten sind.

erased_title: Was wir gelöscht haben
erased_fields: "Wir haben diese Angaben gelöscht, soweit die geprüften Systeme sie enthielten: {fields}."
done_title: Was wir bisher getan haben
done_on: "{date}: {what}"

kept_title: Was wir aufbewahren, und warum
not_erased: Das Folgende ist von der Löschung ausgenommen.
kept: "{what}. Unser Grund: {why}."
kept_until: "{what}, bis zum {date}. Unser Grund: {why}."
kept_found: "Wir bewahren weiterhin auf: {fields}"
kept_allowed: "Wir bewahren möglicherweise auf: {fields}"
kept_for_tests: Eine Kopie der Daten zur Prüfung späterer Versionen des Systems
kept_for_some: Von manchen Personen bewahren wir möglicherweise bestimmte Daten auf. Fragen Sie uns, ob das für Sie gilt.

limits_title: Was ein Test nicht zeigen kann
limits: Kein Test kann beweisen, dass Daten für immer verschwunden sind. Dieser gilt für das System, wie es an jenem Tag war, und nur für die Teile des Systems und die Angaben zu Ihnen, die wir für den Test benannt haben.
sought: "Diese Angaben waren: {fields}."
never_trained: Der Test stützt sich auf unsere eigene Erklärung, dass die KI nie mit Ihren Daten trainiert wurde.

rights_title: Was Sie tun können
due: Wir müssen Ihren Antrag bis zum {date} beantworten.
was_due: Wir mussten Ihren Antrag bis zum {date} beantworten.
recipients: Wir haben Ihren Antrag an Empfänger Ihrer Daten weitergegeben. Auf Wunsch nennen wir sie Ihnen.
questions: Wenn Sie Fragen haben oder das System Ihnen Ihre Daten anzeigt, wenden Sie sich bitte unter Angabe unseres Zeichens an uns.
contact: Sie erreichen uns unter {contact}.
complain_gdpr: Sie können sich auch bei einer Datenschutzaufsichtsbehörde beschweren oder ein Gericht anrufen.
complain_california: Sie können sich auch bei der California Privacy Protection Agency beschweren.
authority: "Für uns zuständige Aufsichtsbehörde: {authority}."
closing: Mit freundlichen Grüßen

fields:
  name: Name
  email: E-Mail-Adresse
  phone: Telefonnummer
  address: Anschrift
  date of birth: Geburtsdatum
  dob: Geburtsdatum
  customer no: Kundennummer
  customer number: Kundennummer
  customer id: Kundennummer
  occupation: Beruf
  city: Wohnort
