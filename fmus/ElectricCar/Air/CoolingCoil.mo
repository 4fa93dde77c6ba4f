within ElectricCar.Air;
model CoolingCoil "A coil that cools the air, and dries it when it is below the dew point"
  extends Passage(
    capacity = 1500 "Estimate",
    approach = 0.85 "Estimate",
    other_gain = MoistAir.latent_heat*condensate);
  Units.MassFlowRate condensate = inlet.mass_flow*(inlet.humidity_ratio - outlet.humidity_ratio)
    "Water that drains away";
equation
  outlet.humidity_ratio = inlet.humidity_ratio
    - approach*max(inlet.humidity_ratio - MoistAir.humidityRatio(temperature, 1), 0);
  annotation(Icon(graphics = {
    Line(points = {{-100, 0}, {-70, 0}, {-50, 50}, {-20, -50}, {20, 50}, {50, -50}, {70, 0},
      {100, 0}}, color = {0, 110, 60})}));
end CoolingCoil;
