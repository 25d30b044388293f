"""Preflight: can the plan be deployed over this table?"""
