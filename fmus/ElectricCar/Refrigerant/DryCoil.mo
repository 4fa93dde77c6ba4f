within ElectricCar.Refrigerant;
model DryCoil "An exchanger that takes no water from its air: a gas cooler, or one in dry air"
  extends Counterflow;
equation
  latent_gain = zeros(cells);
  air_outlet.humidity_ratio = air_inlet.humidity_ratio;
end DryCoil;
