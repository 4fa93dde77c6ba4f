within ElectricCar.Refrigerant;
model WetCoil "An exchanger that dries its air below the dew point. The water drains at once"
  extends Counterflow;
protected
  Units.Ratio humidity[cells + 1] "Of the air that leaves each cell; the last is the inlet";
equation
  humidity[cells + 1] = air_inlet.humidity_ratio;
  air_outlet.humidity_ratio = humidity[1];
  for i in 1:cells loop
    humidity[i] = humidity[i + 1] - approach*Smooth.ramp(humidity[i + 1]
      - MoistAir.surfaceHumidityRatio(wall_temperature[i]), Widths.saturation) "Lewis number 1";
    latent_gain[i] = MoistAir.latent_heat*air_inlet.mass_flow*(humidity[i + 1] - humidity[i]);
  end for;
end WetCoil;
