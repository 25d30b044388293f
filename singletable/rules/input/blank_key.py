from singletable.base.shared_rules import BLANK_KEY

RULE = BLANK_KEY
