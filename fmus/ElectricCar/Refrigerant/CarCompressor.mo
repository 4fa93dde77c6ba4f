within ElectricCar.Refrigerant;
model CarCompressor "With an inverter that starts it softly, and blow-by at high pressures"
  extends Compressor(
    speed = shaft_speed*Smooth.step(suction.pressure - cutout_pressure, Widths.cutout_band),
    tightness = 1/(1 + blow_by*Smooth.ramp(discharge.pressure - suction.pressure - tight_lift,
      2*Widths.relief_band)));
  parameter Real blow_by(unit = "1/Pa") "Gas that blows by over gas delivered, per further lift";
  parameter Units.Pressure tight_lift = 4.5e6 "The least that was measured; it is no better below";
  parameter Units.Pressure cutout_pressure = 7e5 "Halves the speed, to avoid dry ice (assumed)";
  parameter Units.Time lag = 2 "Time constant of the speed (assumed)";
  input Units.Frequency demand "Speed that is asked for; 0 stops it";
  Units.Frequency shaft_speed(start = 0, fixed = true, nominal = 100) "Before the cutout";
equation
  der(shaft_speed) = (max(demand, 0) - shaft_speed)/lag;
end CarCompressor;
