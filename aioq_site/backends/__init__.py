"""Django's database, cache and mail backends, adapted to fail clearly."""
