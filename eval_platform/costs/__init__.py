"""What trials and calls cost, from dated prices."""
