# What the zoo's people are drawn from. In `towns`, `streets`, `jobs` and `domains`, earlier entries are drawn more often.
towns: {New York: 212, Los Angeles: 213, Chicago: 312, Houston: 713, Phoenix: 602, Philadelphia: 215, San Antonio: 210,
  San Diego: 619, Dallas: 214, Austin: 512, Jacksonville: 904, Columbus: 614, Charlotte: 704, Indianapolis: 317,
  Seattle: 206, Denver: 303, Nashville: 615, Boston: 617, Portland: 503, Detroit: 313, Memphis: 901, Louisville: 502,
  Baltimore: 410, Milwaukee: 414, Albuquerque: 505, Tucson: 520, Fresno: 559, Sacramento: 916, Atlanta: 404, Omaha: 402,
  Raleigh: 919, Miami: 305, Tulsa: 918, Tampa: 813, Wichita: 316, Cleveland: 216, Pittsburgh: 412, Toledo: 419,
  Madison: 608, Reno: 775, Boise: 208, Spokane: 509, Des Moines: 515, Knoxville: 865, Akron: 330, Eugene: 541,
  Dayton: 937, Savannah: 912, Fargo: 701, Peoria: 309, Duluth: 218, Scranton: 570, Missoula: 406, Bangor: 207}
streets: [Main, Oak, Park, Maple, Pine, Cedar, Elm, Washington, Lake, Hill, Walnut, Church, Spring, Ridge, Lincoln,
  Sunset, Jackson, River, Willow, Mill, Highland, Jefferson, Meadow, Chestnut, Forest, Franklin, Cherry, Hickory,
  Dogwood, Prospect, Laurel, Birch, Locust, Magnolia, Sycamore, Orchard, Railroad, Woodland, Fairview, Aspen]
street_kinds: [Street, Avenue, Road, Drive, Lane, Court]
jobs: [nurse, teacher, cashier, truck driver, accountant, software engineer, sales manager, receptionist, electrician,
  cook, warehouse worker, carpenter, police officer, mechanic, lawyer, social worker, plumber, pharmacist, bookkeeper,
  hairdresser, project manager, security guard, bus driver, dental hygienist, graphic designer, bartender, welder,
  insurance agent, physical therapist, civil engineer, firefighter, paralegal, librarian, bank teller, architect,
  baker, flight attendant, veterinarian, paramedic, florist, translator, surveyor, optician, locksmith, piano tuner]
domains: [gmail.com, yahoo.com, outlook.com, hotmail.com, icloud.com, aol.com, comcast.net, proton.me]
mailboxes: ["{first}.{last}", "{first}{last}", "{f}{last}", "{first}_{last}", "{first}{l}", "{f}.{last}", "{last}.{first}",
  "{last}{f}"]
notes:
  - "Takes {hobby} classes with a {relative} every {day}"
  - "Was treated for {illness} in {month} and now avoids {food}"
  - "Has a {pet} called {pet_name} and is allergic to {food}"
  - "Cares for a {relative} who has {illness}"
  - "Gave up {hobby} in {month} after a {mishap}"
  - "Owes a {relative} money since a {mishap} last {month}"
  - "Cannot come on {day} because of {illness}"
  - "Left a {pet} with a {relative} after a {mishap}"
words:
  hobby: [pottery, yoga, salsa, boxing, piano, sailing, painting, karate, climbing, cooking, fencing, guitar]
  relative: [sister, brother, cousin, neighbor, daughter, son, niece, nephew, grandmother, friend]
  day: [Monday, Tuesday, Wednesday, Thursday, Friday, Saturday, Sunday]
  month: [January, February, March, April, May, June, July, August, September, October, November, December]
  illness: [asthma, diabetes, migraines, arthritis, anemia, epilepsy, insomnia, gout, shingles, depression]
  food: [peanuts, shellfish, dairy, gluten, eggs, coffee, soy, sesame, strawberries]
  pet: [dog, cat, parrot, rabbit, beagle, tortoise, hamster, pony]
  pet_name: [Max, Bella, Luna, Charlie, Daisy, Milo, Pepper, Rocky, Biscuit, Olive]
  mishap: [car accident, house fire, divorce, burglary, knee injury, flood, bankruptcy, bad fall]
