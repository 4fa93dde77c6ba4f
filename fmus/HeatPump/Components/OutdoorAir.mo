within HeatPump.Components;
model OutdoorAir "Air through the front of the car"
  parameter Units.Area face_area "Of the outdoor exchanger";
  input Units.Velocity velocity "At the face";
  input Units.Temperature temperature "Ambient";
  Interfaces.AirOutlet outlet "To the outdoor exchanger";
equation
  outlet.mass_flow = face_area*max(velocity, 0)
    *Constants.air_pressure/(Constants.air_gas_constant*temperature);
  outlet.temperature = temperature;
end OutdoorAir;
