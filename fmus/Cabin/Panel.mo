within Cabin;
model Panel "An opaque wall: trim, insulation and painted skin"
  extends Wall(otherGain = -loss);
end Panel;
