date: "{day} de {month} de {year}"
months: enero, febrero, marzo, abril, mayo, junio, julio, agosto, septiembre, octubre, noviembre, diciembre
and: "{first} y {last}"
others: otros
no_font: (? sustituye a un carácter que no pudimos imprimir)

title: Su solicitud de supresión de sus datos
reference: Referencia {reference}
greeting: "Estimado señor o señora:"
asked: Usted nos pidió que suprimiéramos sus datos personales.
asked_on: Usted nos pidió que suprimiéramos sus datos personales. Recibimos su solicitud el {date}.
tested: El {date} comprobamos si nuestro sistema de IA aún puede revelar esos datos. La prueba intentó recuperarlos de muchas maneras distintas.
others_too: También abarcó a otras personas, y el resultado que sigue se refiere a la prueba en su conjunto.

found_title: Lo que encontramos
recovered: La prueba aún pudo recuperar parte de los datos.
recovered_more: La supresión no está completa.
rejected: La prueba no recuperó sus datos, pero no podemos aceptar el resultado.
rejected_more: El sistema también había perdido mucho de lo que aún debe saber, por lo que hay que repetir el trabajo.
unknown: La prueba no pudo dar una respuesta fiable.
unknown_more: Todavía no podemos decirle si sus datos aún pueden recuperarse.
blocked: La prueba no recuperó sus datos por las vías abiertas a quienes usan el sistema.
blocked_more: Esto significa que sus datos están bloqueados, no que estén suprimidos.
still_held: Aún conservamos parte de ellos.
maybe_held: Es posible que aún los conservemos.
not_recovered: La prueba no recuperó sus datos.
not_recovered_except: La prueba no recuperó sus datos, salvo lo que se describe más abajo.
found_before: La misma prueba sí los recuperó antes de nuestros cambios.
no_baseline: La prueba muestra la situación actual. No muestra si el sistema tenía antes todos esos datos.
reviewed: La prueba señaló algunas coincidencias. Una persona las revisó y decidió que no son datos suyos.

erased_title: Lo que hemos suprimido
erased_fields: "Hemos suprimido estos datos allí donde los sistemas probados los tenían: {fields}."
done_title: Lo que hemos hecho hasta ahora
done_on: "{date}: {what}"

kept_title: Lo que conservamos, y por qué
not_erased: La supresión no abarca lo siguiente.
kept: "{what}. Nuestro motivo: {why}."
kept_until: "{what}, hasta el {date}. Nuestro motivo: {why}."
kept_found: "Aún conservamos: {fields}"
kept_allowed: "Es posible que conservemos: {fields}"
kept_for_tests: Una copia de los datos para probar versiones posteriores del sistema
kept_for_some: De algunas personas es posible que conservemos ciertos datos. Pregúntenos si es su caso.

limits_title: Lo que una prueba no puede mostrar
limits: Ninguna prueba puede demostrar que unos datos han desaparecido para siempre. Esta abarca el sistema tal como era ese día, y solo las partes del sistema y los datos sobre usted que indicamos para la prueba.
sought: "Esos datos eran: {fields}."
never_trained: La prueba se basa en nuestra propia declaración de que la IA nunca se entrenó con sus datos.

rights_title: Lo que usted puede hacer
due: Debemos responder a su solicitud a más tardar el {date}.
was_due: Debíamos responder a su solicitud a más tardar el {date}.
recipients: Hemos trasladado su solicitud a destinatarios de sus datos, y puede pedirnos sus nombres.
questions: Si tiene preguntas, o si el sistema le muestra sus datos, póngase en contacto con nosotros e indique la referencia de arriba.
contact: "Puede contactarnos en: {contact}."
complain_gdpr: También puede presentar una reclamación ante una autoridad de protección de datos, o acudir a los tribunales.
complain_california: También puede presentar una reclamación ante la California Privacy Protection Agency.
authority: "Nuestra autoridad de control: {authority}."
closing: Atentamente,

fields:
  name: nombre
  email: correo electrónico
  phone: número de teléfono
  address: dirección postal
  date of birth: fecha de nacimiento
  dob: fecha de nacimiento
  customer no: número de cliente
  customer number: número de cliente
  customer id: número de cliente
  occupation: profesión
  city: ciudad
