"""Domains, acts, beliefs and the turn: everything that training and serving share."""
