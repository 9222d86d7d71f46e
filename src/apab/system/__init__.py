"""System budgets on the array's own gain."""

from apab.system.link import LinkBudget, link_budget

__all__ = ["LinkBudget", "link_budget"]
