"""What a policy or a stream filter that is made from the schema lets through, beyond what was asked for."""
