within ElectricCar.Cabin;
model Panel "An opaque wall: trim, insulation and painted skin"
  extends Wall(other_gain = -loss);
end Panel;
