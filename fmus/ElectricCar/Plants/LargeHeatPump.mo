within ElectricCar.Plants;
model LargeHeatPump "A larger one, with ports in the manner of an Amesim export; it is not one"
  // No rig stands behind it. Its sizes are the rig's times 1.25; its valves, compressor
  // efficiency and casing conductance are assumed, so that it is no mere copy to scale.
  extends Circuits.HeatPump(
    charge = 1.0, displacement = 8e-6, compressor_efficiency = 0.72,
    shell_capacity = 5600, shell_conductance = 17, eev1_area = 5.9e-7, eev2_area = 3.2e-7,
    cooler_volume = 2.5e-4, cooler_capacity = 1500,
    cooler_air_conductance = 750, cooler_film_conductance = 2500,
    face_area = 0.5, evaporator_volume = 1e-3, evaporator_capacity = 4400,
    evaporator_air_conductance = 1250, evaporator_film_conductance = 10000,
    suction_resistance = 1.2e6, accumulator_volume = 1.6e-3,
    casing_capacity = 12500, casing_conductance = 170,
    outdoor_air(temperature = expseu_.Tamb + Units.zero_celsius, velocity = expseu_.vair),
    blower(temperature = expseu_.Tin + Units.zero_celsius, demand = expseu_.qv/1000),
    compressor(speed = expseu_.N/60),
    eev1(opening = full_stroke*expseu_.x1),
    eev2(opening = full_stroke*expseu_.x2));
  Interfaces.SupplierPorts expseu_ "All ports"
    annotation(Placement(transformation(extent = {{-110, 80}, {-90, 100}})));
protected
  constant Real full_stroke(unit = "1") = 480 "Steps of a valve";
equation
  expseu_.Tsup = duct.sensor_temperature - Units.zero_celsius;
  expseu_.p2 = first_cooler.pressure/1e5;
  expseu_.pint = second_cooler.pressure/1e5;
  expseu_.T2 = compressor.discharge_temperature - Units.zero_celsius;
  expseu_.Pel = compressor.power/1000;
  expseu_.Qheat = heat_delivered/1000;
  expseu_.qvact = 1000*blower.volume_flow;
end LargeHeatPump;
