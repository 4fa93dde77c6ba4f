"""Decides who acts when, and moves numbers between blocks.

The engine knows slots and ticks, and nothing of YAML, FMI, units or heat pumps. At one instant:

1. plants arrive from their step and are read;
2. inputs change;
3. actors (formulas, sensors, controllers) act, in the order given;
4. the row is recorded, or else kept for the observer;
5. plants are given the inputs that apply from now on.

A run can pause between 2 and 3. Conditions are looked at there, and a caller reads and writes.
"""
