CREATE ROLE audit LOGIN BYPASSRLS IN ROLE pg_read_all_data;

CREATE TABLE products (id serial PRIMARY KEY, sku text UNIQUE, title text, price numeric(8, 2));
CREATE TABLE customers (
    id int GENERATED ALWAYS AS IDENTITY (START 1001) PRIMARY KEY,
    first_name text, last_name text, email text UNIQUE, phone text, date_of_birth date, locale text,
    created_at timestamptz, deleted_at timestamptz
);
CREATE TABLE addresses (
    id serial PRIMARY KEY, customer_id int REFERENCES customers ON DELETE CASCADE,
    recipient text, street text, city text, postcode text, country char(2)
);
CREATE TABLE orders (
    id serial PRIMARY KEY, number text UNIQUE, customer_id int REFERENCES customers ON DELETE SET NULL,
    address_id int REFERENCES addresses ON DELETE SET NULL, placed_at timestamptz, total numeric(8, 2)
);
CREATE TABLE order_items (
    order_id int REFERENCES orders ON DELETE CASCADE, product_id int REFERENCES products, quantity int
);
CREATE TABLE payments (
    id serial PRIMARY KEY, order_id int REFERENCES orders ON DELETE CASCADE,
    provider_ref text, cardholder text, last4 char(4), amount numeric(8, 2)
);
CREATE TABLE shipments (
    id serial PRIMARY KEY, order_id int REFERENCES orders ON DELETE CASCADE, tracking_no text, label text
);
CREATE TABLE reviews (
    id serial PRIMARY KEY, product_id int REFERENCES products, author_id int, shown_as text, stars int, body text
);
CREATE INDEX ON orders (customer_id);

-- Other teams' tables, with no foreign keys into the shop's.
CREATE SCHEMA helpdesk;
CREATE TABLE helpdesk.tickets (id serial PRIMARY KEY, requester_id int, subject text, assignee text, opened_at timestamptz);
CREATE TABLE helpdesk.comments (
    id serial PRIMARY KEY, ticket_id int REFERENCES helpdesk.tickets ON DELETE CASCADE, from_staff boolean, body text
);
CREATE SCHEMA marketing;
CREATE TABLE marketing.subscribers (id serial PRIMARY KEY, address text, greeting text, consented_at timestamptz);

CREATE TABLE audit_log (id serial PRIMARY KEY, table_name text, row_id int, operation text, old_row jsonb);
CREATE FUNCTION log_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO audit_log (table_name, row_id, operation, old_row) VALUES (TG_TABLE_NAME, OLD.id, TG_OP, to_jsonb(OLD));
    RETURN NULL;
END $$;
CREATE TRIGGER changes AFTER UPDATE OR DELETE ON customers FOR EACH ROW EXECUTE FUNCTION log_change();
