within ElectricCar.Media;
package MoistAir "Air at sea level. Vapour is a trace: it carries latent heat, and no sensible heat"
  constant Units.Pressure pressure = 101325 "Standard atmosphere";
  constant Units.SpecificHeatCapacity heat_capacity = 1006 "Dry air, from -30 to 60 degC";
  constant Units.SpecificHeatCapacity gas_constant = 287.05 "Dry air";
  constant Units.SpecificEnergy latent_heat = 2.48e6 "Water near 10 degC";
  constant Units.SpecificEnergy melting_heat = 3.34e5 "Ice";
  constant Units.Ratio molar_ratio = 0.622 "Molar mass of water over that of dry air";

  // Magnus' formula, with the constants of Alduchov and Eskridge
  constant Units.Pressure magnus_pressure = 610.94 "Saturation pressure at 0 degC";
  constant Units.Ratio magnus_slope = 17.625 "Factor in the exponent, over water";
  constant Units.TemperatureDifference magnus_offset = 243.04 "Offset in the exponent, over water";
  constant Units.Ratio ice_slope = 22.587 "Factor in the exponent, over ice";
  constant Units.TemperatureDifference ice_offset = 273.86 "Offset in the exponent, over ice";

  function density "Density of the air"
    input Units.Temperature temperature "Temperature";
    output Units.Density result "Density";
  algorithm
    result := pressure/(gas_constant*temperature);
    annotation(Inline = true);
  end density;

  function saturationPressure "Vapour pressure over liquid water"
    input Units.Temperature temperature "Temperature";
    output Units.Pressure vapour_pressure "Vapour pressure";
  protected
    Units.CelsiusTemperature celsius = temperature - Units.zero_celsius "Temperature";
  algorithm
    vapour_pressure := magnus_pressure*exp(magnus_slope*celsius/(celsius + magnus_offset));
  end saturationPressure;

  function dewPoint "Temperature at which the vapour starts to condense"
    input Units.Pressure vapour_pressure "Vapour pressure";
    output Units.Temperature temperature "Dew point; perfectly dry air gets -80 degC";
  protected
    Units.Ratio exponent = log(max(vapour_pressure, 0.1)/magnus_pressure) "Of Magnus' formula";
  algorithm
    temperature := Units.zero_celsius + magnus_offset*exponent/(magnus_slope - exponent);
  end dewPoint;

  function humidityRatio "Mass of water per mass of dry air"
    input Units.Temperature temperature "Temperature";
    input Units.Ratio relative_humidity "1 is saturated over liquid water";
    output Units.Ratio ratio "Humidity ratio";
  algorithm
    ratio := ratioAt(relative_humidity*saturationPressure(temperature));
  end humidityRatio;

  function surfaceHumidityRatio "Of saturated air at a surface, which is ice below 0 degC"
    input Units.Temperature temperature "Of the surface";
    output Units.Ratio ratio "Humidity ratio";
  protected
    Units.CelsiusTemperature celsius = max(temperature - Units.zero_celsius, -100) "Temperature";
  algorithm
    ratio := ratioAt(if celsius > 0 then saturationPressure(temperature)
      else magnus_pressure*exp(ice_slope*celsius/(celsius + ice_offset)));
  end surfaceHumidityRatio;

  function ratioAt "Humidity ratio at a vapour pressure"
    input Units.Pressure vapour_pressure "Vapour pressure";
    output Units.Ratio ratio "Humidity ratio";
  protected
    Units.Pressure capped = min(vapour_pressure, pressure/2) "Keeps it finite near boiling";
  algorithm
    ratio := molar_ratio*capped/(pressure - capped);
  end ratioAt;

  function vapourPressure "Partial pressure of the water"
    input Units.Ratio ratio "Humidity ratio";
    output Units.Pressure vapour_pressure "Vapour pressure";
  algorithm
    vapour_pressure := pressure*ratio/(molar_ratio + ratio);
    annotation(Inline = true);
  end vapourPressure;
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -100}, {100, 100}}, lineColor = {150, 150, 150},
      fillColor = {245, 245, 245}, fillPattern = FillPattern.Solid)}));
end MoistAir;
