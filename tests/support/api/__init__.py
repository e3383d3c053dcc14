"""Drives the public API at random, rightly and wrongly, and checks the IR after each call.

`catalogue` finds the API by reflection, and `arguments` makes arguments from its annotations, so a
new public name is exercised with no change here.
"""
