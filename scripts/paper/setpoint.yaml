description: Setpoint step from 35 to 40 °C (Figure 6b)
extends: setpoint_step
