within Cabin;
model Duct "Casing and ducts: they store heat, and lose some of it"
  extends AirPassage(
    capacity = 3000 "Estimate",
    effectiveness = 0.15 "Estimate",
    conductance = 2 "Estimate",
    otherGain = 0);
end Duct;
