"""Unattended work as plain functions: the inbox, checkpoints, trouble and removal."""
