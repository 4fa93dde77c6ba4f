within Cabin;
model HvacUnit "Intake flap, blower, evaporator, PTC heater and ducts, with the unit's own two loops"
  parameter Units.Temperature T_start = 293.15 "Temperature to which the car has soaked";
  parameter Units.Temperature coldestCoil = 276.15 "3 degC keeps the evaporator free of ice";

  input Units.Temperature ambient_temperature(start = 293.15) "Outside air";
  input Units.Ratio ambient_humidity(start = 0.5) "Relative humidity outside";
  input Units.Velocity vehicle_speed(start = 14) "Speed through the air";
  input Units.Temperature return_temperature(start = 293.15) "Cabin air at the intake";
  input Units.Temperature return_dew_point(start = 283.15) "Of that air";
  input Units.Ratio recirculation(start = 0) "Share of the air that is drawn from the cabin";
  input Units.Ratio blower_speed(start = 0.5) "Share of full speed; 0 switches the whole unit off";
  input Units.Temperature supply_setpoint(start = 313.15) "Wanted at the outlets";
  input Units.Ratio drying(start = 0) "1 holds the evaporator at its coldest, and reheats";

  output Units.VolumeFlowRate airflow = blower.airflow "At the density of the inlet";
  output Units.Temperature inlet_temperature = ambient_temperature
    + recirculation*(return_temperature - ambient_temperature) "Air after the intake flap";
  output Units.Temperature supply_temperature = duct.outlet "Air at the outlets";
  output Units.Temperature evaporator_temperature = evaporator.T "Coil";
  output Units.MassFlowRate condensate = evaporator.condensate "Water that drains away";
  output Units.Power blower_power = blower.power "Electrical, low voltage";
  output Units.Power fan_power = refrigerant.fanPower "Electrical, low voltage";
  output Units.Power compressor_power = refrigerant.compressorPower "Electrical, high voltage";
  output Units.Power ptc_power = heater.power "Electrical, high voltage";

  Blower blower(command = blower_speed, inlet = inlet_temperature) "Blower";
  Evaporator evaporator(T_start = T_start, massFlow = blower.massFlow, inlet = blower.outlet,
    ambient = ambient_temperature, humidityRatio = inletHumidityRatio, cooling = refrigerant.cooling)
    "Evaporator";
  RefrigerantLoop refrigerant(coil = evaporator.T, ambient = ambient_temperature,
    vehicleSpeed = abs(vehicle_speed), load = blower.running*demand(evaporator.T - coilSetpoint))
    "Compressor, condenser and fan";
  PtcHeater heater(T_start = T_start, massFlow = blower.massFlow, inlet = evaporator.outlet,
    ambient = ambient_temperature, duty = blower.running*demand(supply_setpoint - supply_temperature))
    "Heater";
  Duct duct(T_start = T_start, massFlow = blower.massFlow, inlet = heater.outlet,
    ambient = ambient_temperature) "Casing and ducts";
  Units.Energy storedHeat = evaporator.heat + heater.heat + duct.heat "Above 0 degC";
  Units.Power casingLoss = evaporator.loss + heater.loss + duct.loss "Heat to the outside";
protected
  function demand "A proportional loop that rests at no error, so heating and cooling never fight"
    input Units.TemperatureDifference error "How far the temperature is on the wrong side";
    output Units.Ratio share "Of full power";
  algorithm
    share := Smooth.step(error - Widths.control, Widths.control);
  end demand;

  Units.Temperature coilSetpoint = coldestCoil + (1 - drying)*max(supply_setpoint - coldestCoil, 0)
    "No colder than the supply needs, unless the air is to be dried";
  Units.Ratio inletHumidityRatio = recirculation*MoistAir.humidityRatio(return_dew_point, 1)
    + (1 - recirculation)*MoistAir.humidityRatio(ambient_temperature, ambient_humidity)
    "After the flap";
equation
  assert(noEvent(blower_speed >= 0 and blower_speed <= 1), "hvac: blower_speed must be 0 to 1");
  assert(noEvent(recirculation >= 0 and recirculation <= 1), "hvac: recirculation must be 0 to 1");
  assert(noEvent(drying >= 0 and drying <= 1), "hvac: drying must be 0 to 1");
end HvacUnit;
