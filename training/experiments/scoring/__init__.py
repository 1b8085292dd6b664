"""How an agent is scored, and the outcomes that a report is made from."""
