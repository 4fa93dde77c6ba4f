within Cabin;
model Blower "A blower on a fixed duct system: flow follows speed, and power its cube"
  parameter Units.VolumeFlowRate ratedFlow = 450/3600 "At full speed (estimate)";
  parameter Units.Power airPower = 220 "Part of the power that grows with the cube (estimate)";
  parameter Units.Power frictionPower = 20 "Part that grows with the speed (estimate)";
  parameter Units.Time lag = 4 "Of the speed (estimate)";
  input Units.Ratio command "Share of full speed";
  input Units.Temperature inlet "Air before the blower";
  Units.Ratio speed(start = 0, fixed = true, nominal = 1) "Share of full speed";
  Units.VolumeFlowRate airflow = ratedFlow*max(speed, 0) "At the density of the inlet";
  Units.MassFlowRate massFlow = airflow*MoistAir.density(inlet) "Dry air";
  Units.Power power = work*airflow "Electrical power, all of which ends in the air";
  Units.Temperature outlet = inlet + work/(MoistAir.density(inlet)*MoistAir.cp) "Air after the blower";
  Units.Ratio running = Smooth.step(speed - 1.5*Widths.interlock, Widths.interlock)
    "0 at rest and 1 in use: heater and compressor need moving air";
protected
  Units.Pressure work = (airPower*speed^2 + frictionPower)/ratedFlow "Energy per volume of air";
equation
  lag*der(speed) = command - speed;
end Blower;
