within ElectricCar.Cabin;
partial model HvacUnit "Intake flap, blower, evaporator, PTC heater and ducts, with two loops"
  parameter Units.Temperature start_temperature "Temperature to which the car has soaked";
  parameter Units.Temperature coldest_coil = 276.15 "3 degC keeps the evaporator free of ice";

  input Units.Temperature ambient_temperature(start = 293.15) "Outside air";
  input Units.Ratio ambient_humidity(start = 0.5) "Relative humidity outside";
  input Units.Velocity vehicle_speed(start = 14) "Speed through the air";
  input Units.Temperature return_temperature(start = 293.15) "Cabin air at the intake";
  input Units.Temperature return_dew_point(start = 283.15) "Of that air";
  input Units.Ratio recirculation(start = 0) "Share of the air that is drawn from the cabin";
  input Units.Ratio blower_speed(start = 0.5) "Share of full speed; 0 switches the whole unit off";
  input Units.Temperature supply_setpoint(start = 313.15) "Wanted at the outlets";
  input Units.Ratio drying(start = 0) "1 holds the evaporator at its coldest, and reheats";

  output Units.VolumeFlowRate airflow = blower.delivered "At the density of the inlet";
  output Units.Temperature inlet_temperature = ambient_temperature
    + recirculation*(return_temperature - ambient_temperature) "Air after the intake flap";
  output Units.Temperature supply_temperature = duct.outlet.temperature "Air at the outlets";
  output Units.Temperature evaporator_temperature = evaporator.temperature "Coil";
  output Units.MassFlowRate condensate = evaporator.condensate "Water that drains away";
  output Units.Power blower_power = blower.power "Electrical, low voltage";
  output Units.Power fan_power = refrigerant.fan_power "Electrical, low voltage";
  output Units.Power compressor_power = refrigerant.compressor_power "Electrical, high voltage";
  output Units.Power ptc_power = heater.power "Electrical, high voltage";

  Air.Blower blower(rated_flow = 450/3600, air_power = 220, friction_power = 20, lag = 4,
    starts_running = false, demand = blower_speed*blower.rated_flow,
    temperature = inlet_temperature, humidity_ratio = inlet_humidity_ratio)
    "Blower (estimates)"
    annotation(Placement(transformation(extent = {{-70, 10}, {-50, 30}})));
  Air.CoolingCoil evaporator(start_temperature = start_temperature,
    ambient_temperature = ambient_temperature) "Evaporator"
    annotation(Placement(transformation(extent = {{-30, 10}, {-10, 30}})));
  RefrigerantLoop refrigerant(ambient = ambient_temperature, vehicle_speed = abs(vehicle_speed),
    load = blower.running*demand(evaporator.temperature - coil_setpoint))
    "Compressor, condenser and fan"
    annotation(Placement(transformation(extent = {{-30, -40}, {-10, -20}})));
  Air.PtcHeater heater(start_temperature = start_temperature,
    ambient_temperature = ambient_temperature,
    duty = blower.running*demand(supply_setpoint - supply_temperature)) "Heater"
    annotation(Placement(transformation(extent = {{10, 10}, {30, 30}})));
  Air.Casing duct(start_temperature = start_temperature, ambient_temperature = ambient_temperature)
    "Casing and ducts"
    annotation(Placement(transformation(extent = {{50, 10}, {70, 30}})));
  Units.Energy stored_heat = evaporator.energy + heater.energy + duct.energy "Above 0 degC";
  Units.Power casing_loss = evaporator.loss + heater.loss + duct.loss "Heat to the outside";
protected
  function demand "A proportional loop that rests at no error, so heating and cooling never fight"
    input Units.TemperatureDifference error "How far the temperature is on the wrong side";
    output Units.Ratio share "Of full power";
  algorithm
    share := Smooth.step(error - Corners.control, Corners.control);
  end demand;

  Units.Temperature coil_setpoint =
    coldest_coil + (1 - drying)*max(supply_setpoint - coldest_coil, 0)
    "No colder than the supply needs, unless the air is to be dried";
  Units.Ratio inlet_humidity_ratio = recirculation*MoistAir.humidityRatio(return_dew_point, 1)
    + (1 - recirculation)*MoistAir.humidityRatio(ambient_temperature, ambient_humidity)
    "After the flap";
equation
  assert(noEvent(blower_speed >= 0 and blower_speed <= 1), "hvac: blower_speed must be 0 to 1");
  assert(noEvent(recirculation >= 0 and recirculation <= 1), "hvac: recirculation must be 0 to 1");
  assert(noEvent(drying >= 0 and drying <= 1), "hvac: drying must be 0 to 1");

  connect(blower.outlet, evaporator.inlet)
    annotation(Line(points = {{-50, 20}, {-30, 20}}, color = {0, 130, 200}));
  connect(evaporator.outlet, heater.inlet)
    annotation(Line(points = {{-10, 20}, {10, 20}}, color = {0, 130, 200}));
  connect(heater.outlet, duct.inlet)
    annotation(Line(points = {{30, 20}, {50, 20}}, color = {0, 130, 200}));
  connect(refrigerant.coil, evaporator.port)
    annotation(Line(points = {{-20, -20}, {-20, 10}}, color = {190, 0, 0}));
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -100}, {100, 100}}, lineColor = {0, 130, 200},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid),
    Line(points = {{-100, 40}, {-70, 40}, {-50, 65}, {-20, 15}, {20, 65}, {50, 15}, {70, 40},
      {100, 40}}, color = {190, 0, 0}),
    Line(points = {{-100, -40}, {-70, -40}, {-50, -15}, {-20, -65}, {20, -15}, {50, -65},
      {70, -40}, {100, -40}}, color = {0, 110, 60}),
    Text(extent = {{-150, -150}, {150, -110}}, textString = "%name")}));
end HvacUnit;
