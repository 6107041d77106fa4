"""Django's database and cache backends, adapted to fail clearly."""
