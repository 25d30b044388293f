"""Policy: what the cdk-nag pack and the Pulumi policy pack ask of every table, with or without a schema."""
