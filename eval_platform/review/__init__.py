"""People in the loop: sheets out, labels in, and what the judge model would cost."""
