from singletable.base.findings import Rule
from singletable.rules.preflight.context import decided_by_guard

RULE = Rule(
    "leftover-index",
    "error",
    when="the deployment creates a GSI that the table has already, although the deployed revision does not",
    why="When CloudFormation rolls back an update, a GSI that the update created stays on the table. The next attempt "
    "fails, because the index exists.",
    remedy="Delete the GSI with `aws dynamodb update-table`, wait until it is gone, and deploy again. Where Terraform "
    "or Pulumi has the index in its state, waive this at the index.",
)

decided_by_guard(RULE, can_be_waived=True)
