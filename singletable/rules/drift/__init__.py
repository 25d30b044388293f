"""Drift: is this table what the entities need?"""
