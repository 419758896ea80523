"""Seeded random cases. The same family and seed always give the same objects."""
