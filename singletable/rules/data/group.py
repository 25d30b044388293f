from singletable.rules.data.faulty_items import Cause, item_checks
from singletable.rules.data.faulty_items import FaultyItems as Group

__all__ = ["Cause", "Group", "item_checks"]
