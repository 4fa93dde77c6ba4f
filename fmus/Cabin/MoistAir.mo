within Cabin;
package MoistAir "Air at sea level. Vapour is a trace: it carries latent heat, and no sensible heat"
  constant Units.Pressure pressure = 101325 "Standard atmosphere";
  constant Units.SpecificHeatCapacity cp = 1006 "Dry air near 20 degC";
  constant Units.SpecificHeatCapacity gasConstant = 287.05 "Dry air";
  constant Units.SpecificEnergy latentHeat = 2.48e6 "Water near 10 degC";
  constant Units.Ratio molarRatio = 0.622 "Molar mass of water over that of dry air";

  // Magnus' formula over liquid water, with the constants of Alduchov and Eskridge
  constant Units.Pressure magnusPressure = 610.94 "Saturation pressure at 0 degC";
  constant Units.Ratio magnusSlope = 17.625 "Factor in the exponent";
  constant Units.TemperatureDifference magnusOffset = 243.04 "Offset in the exponent";

  function density "Density of the air"
    input Units.Temperature T "Temperature";
    output Units.Density rho "Density";
  algorithm
    rho := pressure/(gasConstant*T);
    annotation(Inline = true);
  end density;

  function saturationPressure "Vapour pressure over liquid water"
    input Units.Temperature T "Temperature";
    output Units.Pressure p "Vapour pressure";
  protected
    Units.CelsiusTemperature t = T - Units.zeroCelsius "Temperature";
  algorithm
    p := magnusPressure*exp(magnusSlope*t/(t + magnusOffset));
  end saturationPressure;

  function dewPoint "Temperature at which the vapour starts to condense"
    input Units.Pressure p "Vapour pressure";
    output Units.Temperature T "Dew point; perfectly dry air gets -80 degC";
  protected
    Units.Ratio x = log(max(p, 0.1)/magnusPressure) "Exponent of Magnus' formula";
  algorithm
    T := Units.zeroCelsius + magnusOffset*x/(magnusSlope - x);
  end dewPoint;

  function humidityRatio "Mass of water per mass of dry air"
    input Units.Temperature T "Temperature";
    input Units.Ratio relativeHumidity "1 is saturated";
    output Units.Ratio w "Humidity ratio";
  protected
    // The cap keeps the ratio finite on surfaces near the boiling point.
    Units.Pressure p = min(relativeHumidity*saturationPressure(T), pressure/2) "Vapour pressure";
  algorithm
    w := molarRatio*p/(pressure - p);
  end humidityRatio;

  function vapourPressure "Partial pressure of the water"
    input Units.Ratio w "Humidity ratio";
    output Units.Pressure p "Vapour pressure";
  algorithm
    p := pressure*w/(molarRatio + w);
    annotation(Inline = true);
  end vapourPressure;
end MoistAir;
