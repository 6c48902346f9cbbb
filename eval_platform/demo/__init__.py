"""The example project: four small open models on three tasks. `scripts/make_demo.py` made its data."""
