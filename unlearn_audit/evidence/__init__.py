"""What an audit keeps: traces in DuckDB beside the certificate; keys and the ledger in the home folder."""
