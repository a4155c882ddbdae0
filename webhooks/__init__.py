"""Telling a tenant's other systems what has happened."""
