"""Entities that another library defines: reads its models, and applies what a schema says about them."""
