"""Terraform and Pulumi, which describe a table in the terms of one provider."""
