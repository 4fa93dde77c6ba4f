within ElectricCar.Vehicle;
model Cells "All cells of a pack: a voltage that follows the charge, behind one resistance"
  extends Thermal.Lump(gain = heat);
  parameter Units.ElectricCharge usable_charge "Between empty and full";
  parameter Units.Voltage empty_voltage "At rest";
  parameter Units.Voltage full_voltage "At rest";
  parameter Units.Resistance rated_resistance "At 25 degC";
  parameter Units.TemperatureDifference activation "Activation energy over the gas constant";
  parameter Units.Voltage plating_voltage "Rise under charge from which lithium would plate";
  parameter Units.Ratio taper "Last share of the charge, in which that rise falls to zero";
  parameter Units.Voltage lowest_voltage "Under load";
  parameter Units.Power rated_charge "Most that the cells may take";
  parameter Units.Power rated_discharge "Most that they may give";
  parameter Units.Ratio start_charge "State of charge at the start";
  input Units.Power power "Drawn at the terminals; negative while charging";

  Units.Ratio state_of_charge(start = start_charge, fixed = true, nominal = 1) "1 is full";
  Units.Voltage open_voltage = empty_voltage + (full_voltage - empty_voltage)*held "At rest";
  Units.Resistance resistance =
    rated_resistance*exp(activation*(1/temperature - 1/(Units.zero_celsius + 25))) "Arrhenius";
  // Past the most that the cells can give, the voltage stays at half, and the balance still closes.
  Units.Voltage voltage = (open_voltage
    + sqrt(Smooth.ramp(open_voltage^2 - 4*resistance*power, Corners.voltage^2)))/2 "Terminals";
  Units.Current current = power/voltage "Negative while charging";
  Units.Power heat = (open_voltage - voltage)*current "Lost in the resistance";
  Units.Energy stored_energy = usable_charge*((empty_voltage + open_voltage)/2*held
    + open_voltage*(state_of_charge - held)) "Above empty";
  final parameter Units.Energy usable_energy = usable_charge*(empty_voltage + full_voltage)/2
    "Between empty and full";
  Units.Power charge_limit = lesser(rated_charge, (open_voltage + rise)*rise/resistance,
    Corners.power) "At the terminals";
  Units.Power discharge_limit = lesser(rated_discharge,
    lowest_voltage*(open_voltage - lowest_voltage)/resistance, Corners.power) "At the terminals";
protected
  Units.Ratio held = min(max(state_of_charge, 0), 1) "Past either end, the voltage stays";
  Units.Voltage rise = lesser(plating_voltage, plating_voltage*(1 - held)/taper,
    Corners.voltage) "Allowed under charge";
equation
  usable_charge*der(state_of_charge) = -current;
  annotation(Icon(graphics = {
    Line(points = {{-80, 0}, {-15, 0}, {-15, 60}, {-15, -60}}, color = {0, 0, 0}),
    Line(points = {{80, 0}, {15, 0}, {15, 30}, {15, -30}}, color = {0, 0, 0})}));
end Cells;
