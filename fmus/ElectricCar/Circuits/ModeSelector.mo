within ElectricCar.Circuits;
model ModeSelector "Sets the valves and flaps of the reversible circuit for a mode"
  parameter Units.Time valve_lag = 3 "Time constant of the reversal (assumed)";
  parameter Units.Time flap_lag = 3 "Time constant of the air flap (assumed)";
  parameter Units.Ratio defrost_opening = 0.6 "Of the two throttles together (assumed)";
  input Units.Ratio mode "0 heating, 1 cooling, 2 drying, 3 defrost, 4 chilling; the nearest holds";
  input Units.Ratio reheat "Share of the air that passes the gas cooler in drying";
  input Units.Ratio chiller_opening "Sets the chiller's side stream, or its share in a defrost";
  input Units.Ratio regulated "Opening that holds the high pressure";

  Units.Ratio reversal(nominal = 1) "Travel of the reversing valves; 0 in heating";
  Units.Ratio flap(nominal = 1) "Share of the air that passes the gas cooler";
  Units.Ratio reversed = Smooth.step(reversal - 0.5, 0.45) "Opening of the valves for cooling";
  Units.Ratio forward = 1 - reversed "Opening of the valves for heating";
  Units.Ratio shutter = 1 - defrost "Opening for the outdoor air";
  Units.Ratio cooling_valve = reversed*((cooling + drying)*regulated
    + defrost*defrost_opening*(1 - chiller_opening)) "Opening";
  Units.Ratio chiller_valve = reversed*((cooling + drying)*side_stream*chiller_opening
    + defrost*defrost_opening*chiller_opening + chilling*regulated) "Opening";
  Units.Ratio recovery_valve = forward*side_stream*chiller_opening "Opening";
protected
  constant Units.Ratio side_stream = 0.2 "Opening at a chiller_opening of 1 (assumed)";
  Units.Ratio heating = noEvent(if mode < 0.5 then 1 else 0) "1 in that mode";
  Units.Ratio cooling = noEvent(if mode >= 0.5 and mode < 1.5 then 1 else 0) "1 in that mode";
  Units.Ratio drying = noEvent(if mode >= 1.5 and mode < 2.5 then 1 else 0) "1 in that mode";
  Units.Ratio defrost = noEvent(if mode >= 2.5 and mode < 3.5 then 1 else 0) "1 in that mode";
  Units.Ratio chilling = noEvent(if mode >= 3.5 then 1 else 0) "1 in that mode";
initial equation
  reversal = 1 - heating;
  flap = heating + drying*reheat;
equation
  der(reversal) = (1 - heating - reversal)/valve_lag;
  der(flap) = (heating + drying*reheat - flap)/flap_lag;
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -100}, {100, 100}}, lineColor = {0, 0, 0},
      fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid),
    Text(extent = {{-80, -40}, {80, 40}}, textString = "mode"),
    Text(extent = {{-150, -150}, {150, -110}}, textString = "%name")}));
end ModeSelector;
