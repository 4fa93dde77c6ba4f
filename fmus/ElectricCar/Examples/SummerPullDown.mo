within ElectricCar.Examples;
model SummerPullDown "The reversible circuit cools a sunlit cabin from 35 degC"
  constant Units.Temperature ambient = 308.15 "Outdoor air";
  constant Units.Ratio recirculation = 0.7 "Share of the air that is drawn from the cabin";
  Units.Temperature inlet = ambient + recirculation*(cabin.front_feet_temperature - ambient)
    "Air after the intake flap";
  Plants.ReversibleCircuit circuit(start_temperature = ambient, ambient_temperature = ambient,
    ambient_humidity = 0.4, vehicle_speed = 14, inlet_temperature = inlet,
    recirculation = recirculation, cabin_dew_point = cabin.cabin_dew_point,
    coolant_temperature = ambient, chiller_flow = 0, mode = 1, airflow = 350/3600,
    compressor_speed = 2500, eev1_opening = 90, eev2_opening = 70, pressure_setpoint = 9.3e6,
    reheat = 0, chiller_opening = 0, fan_speed = 0.7, booster = 0) "The circuit"
    annotation(Placement(transformation(extent = {{-40, -10}, {-20, 10}})));
  Plants.CarCabin cabin(T_start = ambient, ambient_temperature = ambient, ambient_humidity = 0.4,
    vehicle_speed = 14, solar_irradiance = 700, occupants = 2, added_moisture = 0,
    airflow = circuit.delivered_airflow, inlet_temperature = inlet,
    supply_temperature = circuit.supply_temperature, recirculation = recirculation,
    vent_distribution = 1, condensate = circuit.condensate, door_opening = 0) "The cabin"
    annotation(Placement(transformation(extent = {{20, -10}, {40, 10}})));
  output Units.Temperature cabin_temperature = cabin.cabin_temperature "Mean of the air";
  annotation(Icon(graphics = {
    Ellipse(extent = {{-100, -100}, {100, 100}}, lineColor = {0, 110, 60},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid),
    Polygon(points = {{-35, 60}, {65, 0}, {-35, -60}}, lineColor = {0, 110, 60},
      fillColor = {0, 110, 60}, fillPattern = FillPattern.Solid)}),
    experiment(StopTime = 1800, Tolerance = 1e-6));
end SummerPullDown;
