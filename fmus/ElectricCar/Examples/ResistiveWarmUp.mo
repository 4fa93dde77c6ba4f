within ElectricCar.Examples;
model ResistiveWarmUp "The HVAC unit's PTC heater warms the cabin from -7 degC"
  constant Units.Temperature ambient = 266.15 "Outdoor air";
  Plants.CarHvac hvac(T_start = ambient, ambient_temperature = ambient, ambient_humidity = 0.7,
    vehicle_speed = 14, return_temperature = cabin.front_feet_temperature,
    return_dew_point = cabin.cabin_dew_point, recirculation = 0, blower_speed = 0.5,
    supply_setpoint = 318.15, drying = 0) "The HVAC unit"
    annotation(Placement(transformation(extent = {{-40, -10}, {-20, 10}})));
  Plants.CarCabin cabin(T_start = ambient, ambient_temperature = ambient, ambient_humidity = 0.7,
    vehicle_speed = 14, solar_irradiance = 0, occupants = 1, added_moisture = 0,
    airflow = hvac.airflow, inlet_temperature = hvac.inlet_temperature,
    supply_temperature = hvac.supply_temperature, recirculation = 0, vent_distribution = 0,
    condensate = hvac.condensate, door_opening = 0) "The cabin"
    annotation(Placement(transformation(extent = {{20, -10}, {40, 10}})));
  output Units.Temperature cabin_temperature = cabin.cabin_temperature "Mean of the air";
  annotation(Icon(graphics = {
    Ellipse(extent = {{-100, -100}, {100, 100}}, lineColor = {0, 110, 60},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid),
    Polygon(points = {{-35, 60}, {65, 0}, {-35, -60}}, lineColor = {0, 110, 60},
      fillColor = {0, 110, 60}, fillPattern = FillPattern.Solid)}),
    experiment(StopTime = 1800, Tolerance = 1e-6));
end ResistiveWarmUp;
