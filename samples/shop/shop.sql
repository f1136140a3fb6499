-- Only `customers` has a name or an email. No foreign key is declared.
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, email TEXT, phone TEXT, address_id INTEGER);
INSERT INTO customers VALUES
    (4709, 'Tobin Marshwiggle', 'juniper3164@example.org', '+44 7700 900 218', 301),
    (4710, 'Ines Copperkettle', 'walrus9052@example.org', '+44 7700 900 795', 302),
    (4711, 'Marla Quillfeather', 'kestrel5827@example.org', '+44 7700 900 463', 303),
    (4712, 'Oskar Thistledown', 'pebble7419@example.org', '+44 7700 900 081', 304),
    (4713, 'Priya Moonwhistle', 'saffron2683@example.org', '+44 7700 900 637', 305),
    (4714, 'Dario Fernwhisker', 'lantern6340@example.org', '+44 7700 900 954', 306);

CREATE TABLE addresses (id INTEGER PRIMARY KEY, street TEXT, city TEXT);
INSERT INTO addresses VALUES
    (301, '9 Sedgewick Row', 'Leeds'), (302, '41 Tansy Hollow Road', 'York'), (303, '27 Quillwort Lane', 'Leeds'),
    (304, '6 Burdock Close', 'Hull'), (305, '118 Larkspur Way', 'Derby'), (306, '53 Yarrow Terrace', 'Ripon');

-- Order 4711 is Tobin's, and has nothing to do with customer 4711.
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER, total_pence INTEGER);
INSERT INTO orders VALUES (4711, 4709, 1250), (4712, 4711, 8900), (4713, 4713, 4711), (4714, 4711, 2399);

CREATE TABLE order_items (order_id INTEGER, product TEXT, quantity INTEGER);
INSERT INTO order_items VALUES (4711, 'Lamp', 1), (4712, 'Wig stand', 1), (4713, 'Teapot', 2), (4714, 'Scarf', 3);

CREATE TABLE invoices (id INTEGER PRIMARY KEY, cust_no INTEGER, total_pence INTEGER);
INSERT INTO invoices VALUES (81, 4709, 1250), (82, 4711, 8900), (83, 4713, 4711), (84, 4711, 2399);

CREATE TABLE tickets (id INTEGER PRIMARY KEY, requester INTEGER, body TEXT);
INSERT INTO tickets VALUES
    (101, 4709, 'My parcel is late.'), (102, 4710, 'I would like a refund for the lamp.'),
    (103, 4711, 'Please deliver after two, when I am back from chemotherapy.'), (104, 4713, 'I cannot sign in.');
