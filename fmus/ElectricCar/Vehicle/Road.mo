within ElectricCar.Vehicle;
model Road "The power at the wheels with which a car follows a speed"
  parameter Units.Mass mass "With its load";
  parameter Units.Ratio rotating_share "What wheels and rotor add to its inertia";
  parameter Units.Ratio rolling_coefficient "Rolling resistance over weight, at 20 degC";
  parameter Real cold_rolling(unit = "1/K") "Its relative rise for each kelvin colder, at most";
  parameter Units.Area drag_area "Drag coefficient times frontal area";
  parameter Units.Time response "Of the driver, who trails an unannounced change by twice this";
  constant Units.Time row = 1 "Between two rows of a drive cycle";
  constant Units.Time settling = 10 "In which the arrears are made up";
  constant Units.Acceleration gravity = 9.81 "Gravity";
  constant Units.TemperatureDifference span = 10
    "So far from the middle the change levels off, as no trip shows it further out (assumed)";
  constant Units.Temperature middle = 285.15 "Between the measured summer and winter";
  constant Units.Temperature mild = 293.15 "At which the rolling coefficient holds";
  input Units.Velocity target "Speed that the driver follows; it may come in steps";
  input Units.Acceleration announced "Change of the target over the coming row; 0 if not known";
  input Units.Ratio slope "Rise over run";
  input Units.Temperature ambient "Air and road";

  // Where the announcement is right, the driver has nothing to correct, and the power is constant
  // from one row of a table to the next. Whatever is announced, the car's own speed follows the
  // target, and the work of accelerating comes to the change of its kinetic energy.
  Units.Velocity own_speed(nominal = 10) "What the accelerations add up to";
  Units.Acceleration correction(start = 0, fixed = true, nominal = 10) "By the driver";
  Units.Velocity speed = max(planned + stray, 0) "Mean over the row";
  Units.Force rolling = rolling_coefficient*mass*gravity/sqrt(1 + slope^2)
    *(1 + cold_rolling*span*(tanh((middle - ambient)/span) - tanh((middle - mild)/span)))
    "Tyres and bearings";
  Units.Force drag = MoistAir.density(ambient)/2*drag_area*speed^2 "In still air";
  Units.Force climbing = mass*gravity*slope/sqrt(1 + slope^2) "Against gravity";
  Units.Force force = inertia*der(own_speed) + rolling + drag + climbing "At the wheels";
  Units.Energy arrears(start = 0, fixed = true, nominal = 1e6)
    "Work of accelerating that the mean speed has left out";
  Units.Power power = force*speed + arrears/settling "At the wheels; negative in braking";
  Units.Energy kinetic_energy = inertia/2*own_speed^2 "With the rotating parts";
protected
  parameter Units.Mass inertia = (1 + rotating_share)*mass "Mass that is accelerated";
  Units.Velocity planned = target + announced*row/2 "Mean over the row, as announced";
  Units.Velocity band = 0.6*row*abs(announced) "Just over what the speed moves around that";
  Units.Velocity stray = own_speed - min(max(own_speed, planned - band), planned + band)
    "How far the car is outside that band";
initial equation
  own_speed = target;
equation
  der(own_speed) = announced + correction;
  der(arrears) = inertia*der(own_speed)*(own_speed - speed) - arrears/settling;
  response*der(correction) = -stray/response - 2*correction "Critically damped";
  annotation(Icon(graphics = {
    Polygon(points = {{-100, -100}, {100, -100}, {100, -30}}, lineColor = {0, 0, 0},
      fillColor = {215, 215, 215}, fillPattern = FillPattern.Solid),
    Ellipse(extent = {{-70, -68}, {50, 52}}, lineColor = {0, 0, 0}),
    Text(extent = {{-150, -150}, {150, -110}}, textString = "%name")}));
end Road;
