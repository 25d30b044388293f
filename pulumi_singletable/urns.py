"""The component's type token. It is part of every deployed table's URN, so changing it would replace the tables."""

COMPONENT = "singletable:index:SingleTable"
