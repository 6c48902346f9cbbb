"""The steps from logs to a published warehouse, as plain functions. The assets only connect them."""
