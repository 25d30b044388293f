"""Entities that another library defines: reads its models, and applies what a schema says about them."""

from singletable.importers.declaring import declare_imported

__all__ = ["declare_imported"]
