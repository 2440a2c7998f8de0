"""What `status`, `check` and `generate` tell, for the terminal and for agents alike.

Start at `report.py`. Nothing here prints or asks. It may use `api`.
"""
