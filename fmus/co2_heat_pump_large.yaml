# Built from cosim's own Modelica library (HeatPump.Large), not by Amesim. It only imitates the
# ports of an Amesim export, which declare no units: so each one gets its unit here.
description: A larger CO₂ heat pump, behind ports in the manner of an Amesim export
fmu: co2_heat_pump_large.fmu
interface: heat_pump

inputs:
  ambient_temperature: {variable: expseu_.Tamb, unit: degC}
  inlet_temperature: {variable: expseu_.Tin, unit: degC}
  face_velocity: {variable: expseu_.vair, unit: m/s}
  airflow: {variable: expseu_.qv, unit: L/s}
  compressor_speed: {variable: expseu_.N, unit: rev/min}
  eev1_opening: {variable: expseu_.x1, unit: steps, scale: 480}
  eev2_opening: {variable: expseu_.x2, unit: steps, scale: 480}

outputs:
  supply_temperature: {variable: expseu_.Tsup, unit: degC}
  discharge_pressure: {variable: expseu_.p2, unit: bar, gauge: false}
  intermediate_pressure: {variable: expseu_.pint, unit: bar, gauge: false}
  discharge_temperature: {variable: expseu_.T2, unit: degC}
  compressor_power: {variable: expseu_.Pel, unit: kW}
  heating_capacity: {variable: expseu_.Qheat, unit: kW}
  delivered_airflow: {variable: expseu_.qvact, unit: L/s}

parameters:
  start_temperature: {signal: ambient_temperature, unit: K}

actuators:
  compressor_speed: {min: 1500 rpm, max: 6000 rpm}
  eev1_opening: {min: 60 steps, max: 130 steps}
  eev2_opening: {min: 40 steps, max: 110 steps}

valid:
  ambient_temperature: {min: -30 degC, max: 15 degC}
  inlet_temperature: {min: -30 degC, max: 30 degC}
  airflow: {max: 875 m3/h}
  face_velocity: {min: 0.5 m/s}
  frost:
    never: -7 degC < ambient_temperature < 7 degC and ambient_humidity > 70 %
    description: the evaporator would frost, and the model has no frost
