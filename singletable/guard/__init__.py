"""Decides whether a lock may be deployed over a table. Its source runs inside CloudFormation's custom resource."""
