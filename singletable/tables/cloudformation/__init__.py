"""CloudFormation templates, and what is built on them: SAM, the Serverless Framework and `cdk.out`."""
